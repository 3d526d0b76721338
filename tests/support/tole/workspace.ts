import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** The given folder, left in place, or a temporary one. tole reports paths with links resolved. */
export function useFolder(given?: string) {
  const path = realpathSync(given ?? mkdtempSync(join(tmpdir(), 'nod-tole-')));
  return {
    path,
    remove() {
      if (!given) rmSync(path, { recursive: true, force: true });
    },
  };
}
