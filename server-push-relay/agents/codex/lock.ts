import { join } from 'node:path';
import { Database } from '../../store/sqlite.ts';
import { codexHome } from './home.ts';

/**
 * Makes this process the one bridge, and gives a way to step down. Undefined while another is. SQLite's lock is the
 * system's own, so it goes with a process that is killed.
 */
export function takeLock(): (() => void) | undefined {
  const file = new Database(join(codexHome(), 'nod-bridge.lock'), { timeout: 0 });
  try {
    file.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
    return () => void file.close();
  } catch (error) {
    file.close();
    if ((error as { code?: string }).code !== 'SQLITE_BUSY') throw error;
  }
}
