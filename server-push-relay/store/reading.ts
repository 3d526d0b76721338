import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { NodError } from '../protocol/errors.ts';
import { storageError } from './errors.ts';
import { DATABASE_FILE } from './files.ts';
import { Store } from './store.ts';

/** Reads a data directory's database, whether or not a relay is running on it. */
export async function readDatabase(dataDir: string, work: (store: Store) => unknown) {
  const file = join(dataDir, DATABASE_FILE);
  if (!existsSync(file))
    throw new NodError('not_found', `There is no ${DATABASE_FILE} in ${dataDir}. Pass the relay's --data.`);
  let store: Store | undefined;
  try {
    store = new Store(file, { readonly: true });
    await work(store);
  } catch (error) {
    throw storageError(error) ?? error;
  } finally {
    store?.close();
  }
}
