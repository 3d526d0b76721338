import { existsSync } from 'node:fs';
import { link, rename, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { messageOf, NodError } from '#protocol/errors.ts';
import { newId } from '../system/secrets.ts';
import { isDamage } from './errors.ts';
import { flush } from './files.ts';
import { readAsStored } from './reading.ts';

const taken = (file: string) => new NodError('invalid', `${file} already exists. Choose a new name.`);

/** Unlike a rename, a link never replaces a file. But the file system of a USB stick has none. */
const publish = (draft: string, file: string) =>
  link(draft, file).catch(({ code }: NodeJS.ErrnoException) => {
    if (code === 'EEXIST' || existsSync(file)) throw taken(file);
    return rename(draft, file);
  });

/** Copies the database to a new `file`, which has that name only once it is whole and on the disk. */
export async function backUp(dataDir: string, file: string, interrupted: AbortSignal) {
  if (existsSync(file)) throw taken(file);
  if (!existsSync(dirname(file))) throw new NodError('not_found', `There is no folder ${dirname(file)}.`);
  const draft = `${file}.${newId(4)}.partial`;
  await readAsStored(dataDir, async (db) => {
    try {
      // It holds the relay's keys, so it is private from its first byte.
      await writeFile(draft, '', { flag: 'wx', mode: 0o600 });
      db.prepare('VACUUM INTO ?').run(draft);
      await flush(draft);
      if (interrupted.aborted) throw new NodError('interrupted', 'Interrupted. No backup was written.');
      await publish(draft, file);
    } catch (error) {
      if (error instanceof NodError || isDamage(error)) throw error;
      throw new NodError('storage', `Cannot write ${file} (${messageOf(error)}). No backup was written.`);
    } finally {
      for (const leftover of [draft, `${draft}-journal`]) await rm(leftover, { force: true });
    }
  });
}
