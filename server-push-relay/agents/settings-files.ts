import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmdirSync,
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

function remove(file: string, ownFolder: string | undefined) {
  rmSync(file, { force: true });
  if (!ownFolder) return;
  for (let folder = dirname(file); folder.startsWith(ownFolder); folder = dirname(folder))
    if (readdirSync(folder).length === 0) rmdirSync(folder);
}

/** A running agent never reads half a file, and a link into someone's dotfiles stays a link. */
export function rewrite({ file, text, ownFolder }: Omit<Rewrite, 'what'>) {
  if (text === null) return remove(file, ownFolder);
  const isThere = existsSync(file);
  const real = isThere ? realpathSync(file) : file;
  mkdirSync(dirname(real), { recursive: true, mode: 0o700 });
  writeFileSync(`${real}.nod-new`, text, { mode: isThere ? statSync(real).mode : 0o600, flush: true });
  renameSync(`${real}.nod-new`, real);
}
