import { rmSync, writeFileSync } from 'node:fs';
import { Command } from 'commander';
import { messageOf, NodError } from '../../protocol/errors.ts';
import type { Store } from '../../store/store.ts';
import { dataOption, path } from '../options.ts';

function copyTo(store: Store, file: string) {
  try {
    // It holds the relay's keys, so it is private from its first byte.
    writeFileSync(file, '', { flag: 'wx', mode: 0o600 });
  } catch (error) {
    const exists = (error as NodeJS.ErrnoException).code === 'EEXIST';
    throw new NodError('invalid', exists ? `${file} already exists. Choose a new name.` : messageOf(error));
  }
  try {
    store.run('VACUUM INTO ?', file);
  } catch (error) {
    rmSync(file);
    throw new NodError('storage', `The backup failed: ${messageOf(error)}`);
  }
}

export const backupCommand = () =>
  new Command('backup')
    .description('write a consistent copy of the database, even while the relay runs')
    .argument('<file>', 'a new file', path)
    .addOption(dataOption())
    .action(async (file, { data }) => {
      const { readDatabase } = await import('../../store/reading.ts');
      await readDatabase(data, (store) => copyTo(store, file));
      console.log(`Wrote ${file}. It holds the relay's keys: keep it private.`);
    });
