import { Command } from 'commander';
import { visibleLine } from '#protocol/text.ts';
import { dataOption } from '../options.ts';
import { interruption } from '../patience.ts';
import { path } from '../typed.ts';

export const backupCommand = () =>
  new Command('backup')
    .description('write a consistent copy of the database, even while the relay runs')
    .argument('<file>', 'a new file', path)
    .addOption(dataOption())
    .action(async (file, { data }) => {
      const { backUp } = await import('../../store/backup.ts');
      await backUp(data, file, interruption());
      console.log(`Wrote ${visibleLine(file)}. It holds the relay's keys: keep it private.`);
    });
