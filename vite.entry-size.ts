import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import type { Plugin } from 'vite';

export const ENTRY_LIMIT_BYTES = 30_000;

/** The gzipped size of what loads before the app can draw. Vite names it all in index.html, static imports too. */
export function entryBytes(appDir: string): number {
  const paths = readFileSync(join(appDir, 'index.html'), 'utf8').match(/assets\/[^"]+\.(js|css)/g);
  if (!paths) throw new Error(`${appDir}/index.html names no script or style.`);
  const gzipped = [...new Set(paths)].map((path) => gzipSync(readFileSync(join(appDir, path)), { level: 9 }));
  return gzipped.reduce((sum, { length }) => sum + length, 0);
}

export const limitEntrySize = (limit = ENTRY_LIMIT_BYTES): Plugin => ({
  name: 'nod:limit-entry-size',
  writeBundle({ dir = '' }) {
    const bytes = entryBytes(dir);
    if (bytes <= limit) return;
    this.error(
      `The entry script and styles are ${bytes} bytes gzipped, over the limit of ${limit}. Load more with import().`,
    );
  },
});
