import { Command } from 'commander';
import type { PairingCode } from '../../protocol/device.ts';
import { roles } from '../../protocol/roles.ts';
import { dataOption, oneOf, setting } from '../options.ts';
import { printInvitation, printJson } from '../print.ts';
import { localRelay } from '../relay-link.ts';

export const pairCommand = () =>
  new Command('pair')
    .description('print a one-use link and code for a new device')
    .addOption(
      setting(
        '--role <role>',
        'viewer reads, approver also answers, owner does everything',
        oneOf(roles),
      ).default('owner'),
    )
    .option('--json', 'print {code, url, expiresAt}')
    .addOption(dataOption())
    .action(async ({ data, role, json }) => {
      const invitation = await localRelay(data)<PairingCode>('POST', '/api/pairing-codes', { role });
      if (json) printJson(invitation);
      else printInvitation(invitation);
    });
