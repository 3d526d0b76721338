import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** Stand-ins for the programs that would keep this machine awake. It goes first in a PATH. */
export const inhibitors = join(import.meta.dirname, 'inhibitors');

/** The full path of the first of `names` that is on PATH. */
export function findProgram(...names: string[]): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  const suffix = process.platform === 'win32' ? '.exe' : '';
  return names.flatMap((name) => folders.map((folder) => join(folder, name + suffix))).find(existsSync);
}
