import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { jsonOf } from '../../system/network.ts';

const TAIL_BYTES = 512 * 1024;

/**
 * The last records of a session's own file. Classic tole returns the answer of a resumed turn on no route, so this
 * is the only place to find it. Empty when the file is elsewhere or belongs to another user.
 */
export async function sessionFileTail(folder: string, sessionId: string): Promise<unknown[]> {
  if (!/^[\w-]+$/.test(sessionId)) return [];
  const file = join(folder, '.tole', 'sessions', `${sessionId}.jsonl`);
  try {
    const info = await stat(file);
    if (!info.isFile()) return [];
    const tail = await text(
      createReadStream(file, { start: Math.max(0, info.size - TAIL_BYTES), end: info.size }),
    );
    // A line is one record, or a list of those that were committed together.
    return tail.split('\n').flatMap((line) => jsonOf({ text: line }) ?? []);
  } catch {
    return [];
  }
}
