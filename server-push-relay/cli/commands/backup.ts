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

export const restoreCommand = () =>
  new Command('restore')
    .description('check a backup and put it in place, keeping the old database; stop the relay first')
    .argument('<file>', 'a file from "nod backup"', path)
    .addOption(dataOption())
    .action(async (file, { data }) => {
      const { restore } = await import('../../store/restore.ts');
      const kept = await restore(data, file, interruption());
      const lines = [
        `Checked ${file} and restored it to ${data}.`,
        kept.length > 0
          ? `The old database is kept as ${kept.join(' together with ')}`
          : 'There was no database to replace.',
        'Start the relay, then revoke again any device or agent that you revoked since the backup.',
      ];
      console.log(lines.map(visibleLine).join('\n'));
    });
