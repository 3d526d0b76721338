import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** Letters and digits that look like a token's. */
export const madeUp = (length: number) => 'Zq7Xw2Kp9RtB4mVc'.repeat(8).slice(0, length);

export const GITHUB_TOKEN = `ghp_${madeUp(36)}`;

/** Every byte of the database and its log, in lower case since the search text is. */
export const storedBytes = (dataDir: string) =>
  readdirSync(dataDir)
    .filter((name) => /^nod\.db(-wal)?$/.test(name))
    .map((name) => readFileSync(join(dataDir, name), 'latin1'))
    .join('')
    .toLowerCase();
