import { Command } from 'commander';
import { visibleLine } from '#protocol/text.ts';
import { dataOption } from '../options.ts';
import { interruption } from '../patience.ts';
import { path } from '../typed.ts';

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
