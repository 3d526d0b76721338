import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterTest } from './cleanup.ts';

/** A new empty folder, removed after the test. */
export function tempDir(): string {
  // On macOS the temp folder is a symlink, and programs report the path behind it.
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'nod-')));
  // Chromium's child processes can still be writing to a profile just after it closes.
  afterTest(() => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }));
  return dir;
}
