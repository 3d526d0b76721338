import { Command } from 'commander';
import type { PairingCode } from '#protocol/device.ts';
import { NodError } from '#protocol/errors.ts';
import { type Role, roles } from '#protocol/roles.ts';
import { followPairing } from '../follow-pairing.ts';
import { printInvitation } from '../invitation.ts';
import { type LoginFlags, readServer } from '../ntfy-login.ts';
import { dataOption, oneOf, setting } from '../options.ts';
import { DEFAULT_NTFY, pairNtfy } from '../pair-ntfy.ts';
import { printJson } from '../print.ts';
import { localRelay } from '../relay-link.ts';
import { path } from '../typed.ts';

interface Flags extends LoginFlags {
  data: string;
  role?: Role;
  json?: boolean;
  ntfy?: string | true;
}

async function pair({ data, role, json, ntfy, ...login }: Flags, command: Command) {
  if (ntfy !== undefined) {
    await pairNtfy(data, { ...(await readServer(ntfy === true ? DEFAULT_NTFY : ntfy, login)), role, json });
    return;
  }
  if (Object.keys(login).some((flag) => command.getOptionValueSource(flag) === 'cli'))
    throw new NodError('invalid', 'A login for ntfy goes with --ntfy.');
  const invitation = await localRelay(data)<PairingCode>('POST', '/api/pairing-codes', { role });
  if (json) printJson(invitation);
  else printInvitation(invitation);
  if (json || !process.stdout.isTTY) return;
  console.log('Waiting for the device. Ctrl-C stops waiting, and the code stays good.');
  await followPairing(localRelay(data), invitation);
}

export const pairCommand = () =>
  new Command('pair')
    .description('print a one-use link and code for a new device, or a topic for the ntfy app')
    .addOption(
      setting(
        '--role <role>',
        'viewer reads, approver also answers, owner does everything (default: owner, or approver with --ntfy)',
        oneOf(roles),
      ),
    )
    .option('--ntfy [server]', 'answer in the ntfy app, with no address for the relay (default: ntfy.sh)')
    .addOption(
      setting('--ntfy-token-file <file>', "a file holding ntfy's token; or set NOD_NTFY_TOKEN", path),
    )
    .addOption(setting('--ntfy-user <user>', 'sign in to ntfy as this user, and ask for the password'))
    .addOption(
      setting('--ntfy-password-file <file>', 'a file holding that password; or set NOD_NTFY_PASSWORD', path),
    )
    .option('--json', 'print {code, url, expiresAt}, or with --ntfy {server, topic}')
    .addOption(dataOption())
    .action(pair);
