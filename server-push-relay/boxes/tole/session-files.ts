import { closeSync, openSync, readdirSync, readSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { jsonOf } from '../../system/network.ts';

const TAIL_BYTES = 1024 * 1024;
const FRESH_MS = 60_000;
const SEARCHED_FOLDERS = 500;

const isFileName = (id: string) => /^[\w-]+$/.test(id);
export const sessionsIn = (folder: string) => join(folder, '.tole', 'sessions');
const fileIn = (folder: string, id: string) => join(sessionsIn(folder), `${id}.jsonl`);

/** A file that is elsewhere, or belongs to another user, is the same as none. */
function orNothing<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

const infoOf = (file: string) => orNothing(() => statSync(file, { throwIfNoEntry: false }));

/** The folder, among `roots` and those nearest below them, in which tole keeps this session. */
export function findFolder(id: string, roots: string[]): string | undefined {
  const folders = new Set(isFileName(id) ? roots : []);
  for (const folder of folders) {
    if (infoOf(fileIn(folder, id))?.isFile()) return folder;
    if (folders.size >= SEARCHED_FOLDERS) continue;
    for (const child of orNothing(() => readdirSync(folder, { withFileTypes: true })) ?? []) {
      const isPlain = child.isDirectory() && !/^(\.|node_modules$)/.test(child.name);
      if (isPlain && folders.size < SEARCHED_FOLDERS) folders.add(join(folder, child.name));
    }
  }
  return undefined;
}

export interface SessionFile {
  size: number;
  /** Written to in the last minute. */
  isFresh: boolean;
  /** Its last records. Undefined when it cannot be read. */
  tail(): unknown[] | undefined;
}

/** A session's own file, which on classic tole is the only record of what happened in it. */
export function sessionFile(
  id: string,
  folder?: string | null,
  sessionsDir?: string,
): SessionFile | undefined {
  const file = sessionsDir ? join(sessionsDir, `${id}.jsonl`) : folder && fileIn(folder, id);
  if (!file || !isFileName(id)) return undefined;
  const info = infoOf(file);
  if (!info?.isFile()) return undefined;
  const read = () => {
    const bytes = Buffer.alloc(Math.min(info.size, TAIL_BYTES));
    const descriptor = openSync(file, 'r');
    try {
      readSync(descriptor, bytes, { position: info.size - bytes.length });
    } finally {
      closeSync(descriptor);
    }
    // A line is one record, or a list of those that were committed together.
    return `${bytes}`.split('\n').flatMap((text) => jsonOf({ text }) ?? []);
  };
  return { size: info.size, isFresh: Date.now() - info.mtimeMs < FRESH_MS, tail: () => orNothing(read) };
}
