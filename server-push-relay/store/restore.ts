import { createReadStream, existsSync, renameSync, rmSync, statSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, NodError } from '#protocol/errors.ts';
import { claimDataDirectory } from './data-directory.ts';
import { isDamage } from './errors.ts';
import { DATABASE_FILE, flush } from './files.ts';
import { migrations } from './migrations.ts';
import { Database } from './sqlite.ts';
import { addTextFunctions } from './store.ts';

/** The files that hold a database. The latest changes can be in the second alone. */
const PARTS = ['', '-wal'];
const FOREIGN = 'is not a backup of Nod';

const tablesOf = (db: Database) =>
  db
    .prepare<[], string>("SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
    .pluck()
    .all();

function tablesOfFormat(format: number): string[] {
  const model = new Database(':memory:');
  addTextFunctions(model);
  for (const sql of migrations.slice(0, format)) model.exec(sql);
  const tables = tablesOf(model);
  model.close();
  return tables;
}

/** Why `file` cannot be restored, if so. Checking also folds its WAL in, which leaves one file. */
function faultOf(file: string): string | undefined {
  const damaged = 'is damaged or cut short';
  const db = new Database(file);
  const number = (pragma: string) => Number(db.pragma(pragma, { simple: true }));
  try {
    addTextFunctions(db);
    db.pragma('journal_mode = DELETE');
    const [format, tables] = [number('user_version'), tablesOf(db)];
    if (format > migrations.length && tables.includes('settings') && tables.includes('devices'))
      return 'was written by a newer Nod. Upgrade Nod to restore it';
    if (format < 1 || tablesOfFormat(format).some((table) => !tables.includes(table))) return FOREIGN;
    // SQLite reads the missing end of a last page as zeros, and may find nothing wrong with them.
    if (statSync(file).size < number('page_count') * number('page_size')) return damaged;
    return db.pragma('integrity_check(1)', { simple: true }) === 'ok' ? undefined : damaged;
  } catch (error) {
    if (!isDamage(error)) throw error;
    return error.code === 'SQLITE_NOTADB' ? FOREIGN : damaged;
  } finally {
    db.close();
  }
}

/** Moves the database aside unopened, since SQLite may discard the WAL of a damaged one. Gives the new paths. */
function setAside(database: string): string[] {
  const stem = `${database}.before-restore-${new Date().toISOString().replace(/[-:.]/g, '')}`;
  const parts = PARTS.filter((part) => existsSync(database + part));
  for (const part of parts) renameSync(database + part, stem + part);
  rmSync(`${database}-shm`, { force: true });
  return parts.map((part) => stem + part);
}

/** Checks a copy of `file`, and makes that the database. Gives the files that hold the one it replaced. */
export async function restore(dataDir: string, file: string, interrupted: AbortSignal): Promise<string[]> {
  const refusal = (why: string) => new NodError('invalid', `${why}. Nothing was changed.`);
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) throw refusal(`There is no file ${file}`);
  if (stats.size === 0) throw refusal(`${file} is empty`);

  const release = claimDataDirectory(dataDir, `A relay is running on ${dataDir}. Stop it, then restore.`);
  const database = join(dataDir, DATABASE_FILE);
  const draft = `${database}.restoring`;
  const removeDraft = () => {
    for (const part of [...PARTS, '-shm', '-journal']) rmSync(draft + part, { force: true });
  };
  async function prepareDraft() {
    removeDraft();
    for (const part of PARTS.filter((part) => existsSync(file + part)))
      await writeFile(draft + part, createReadStream(file + part), { mode: 0o600 });
    const fault = faultOf(draft);
    await flush(draft);
    return fault;
  }

  try {
    const fault = await prepareDraft().catch(
      (error) => `cannot be copied to ${dataDir} (${messageOf(error)})`,
    );
    if (fault) throw refusal(`${file} ${fault}`);
    if (interrupted.aborted) throw refusal('Interrupted');
    const kept = setAside(database);
    renameSync(draft, database);
    return kept;
  } finally {
    removeDraft();
    release();
  }
}
