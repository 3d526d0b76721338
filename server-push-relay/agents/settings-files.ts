import {
  existsSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { messageOf, NodError } from '#protocol/errors.ts';
import type { Rewrite } from './connection.ts';

/** Undefined when there is no such file. */
export function textOf(file: string): string | undefined {
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(readFileSync(file));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw new NodError('invalid', `Cannot read ${file}: ${messageOf(error)}. It was left as it is.`);
  }
}

/** A running agent never reads half a file, and a link into someone's dotfiles stays a link. */
export function rewrite({ file, text }: Pick<Rewrite, 'file' | 'text'>) {
  if (text === null) return rmSync(file, { force: true });
  const isThere = existsSync(file);
  const real = isThere ? realpathSync(file) : file;
  mkdirSync(dirname(real), { recursive: true, mode: 0o700 });
  writeFileSync(`${real}.nod-new`, text, { mode: isThere ? statSync(real).mode : 0o600, flush: true });
  renameSync(`${real}.nod-new`, real);
}
