import Database from 'better-sqlite3';
import { NodError } from '../protocol/errors.ts';

/** A failure of the disk or the file, as a sentence for the operator. Undefined for any other error. */
export function storageError(error: unknown): NodError | undefined {
  if (!(error instanceof Database.SqliteError)) return undefined;
  if (/^SQLITE_(FULL|IOERR|READONLY|CANTOPEN|BUSY)/.test(error.code)) {
    const advice = 'Check the free space and permissions of its data directory.';
    return new NodError('storage', `The relay cannot write to its database (${error.message}). ${advice}`);
  }
  if (/^SQLITE_(CORRUPT|NOTADB)/.test(error.code)) {
    const advice = 'Restore nod.db from a backup, or move it away and pair again.';
    return new NodError('storage', `The relay's database is damaged (${error.message}). ${advice}`);
  }
  return undefined;
}
