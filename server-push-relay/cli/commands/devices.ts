import { Command, InvalidArgumentError } from 'commander';
import type { DeviceDetails, DeviceList, DeviceReply } from '#protocol/device.ts';
import { limits } from '#protocol/limits.ts';
import type { PushSettings } from '#protocol/push.ts';
import type { QuietRequest } from '#protocol/quiet.ts';
import type { UnconfirmedList } from '#protocol/unconfirmed.ts';
import { advise } from '../../agents/spelling.ts';
import { dataOption, oneOf, seconds, subcommand } from '../options.ts';
import { managedRelay } from '../permit.ts';
import { pick } from '../pick.ts';
import { describePause, printJson, printTable, when } from '../print.ts';

function pushColumn(device: DeviceDetails) {
  const { push } = device;
  if (!push) return 'off';
  return [describePause(device), push.lastError].filter(Boolean).join('; ') || `on (${push.endpointHost})`;
}

function wait(text: string) {
  const value = /^0+\s*s?$/i.test(text.trim()) ? 0 : Math.ceil(seconds(text));
  if (value > limits.terminalWaitSeconds) throw new InvalidArgumentError('Use an hour at most.');
  return value;
}

async function setPause(data: string, typed: string, pause: QuietRequest['pause']) {
  const relay = managedRelay(data);
  const { id, quiet } = pick((await relay<DeviceList>('GET', '/api/devices')).devices, typed, 'device');
  // This machine may be in another zone than the device.
  const timeZone = quiet?.hours?.timeZone ?? Intl.DateTimeFormat().resolvedOptions().timeZone;
  const { device } = await relay<DeviceReply>('PATCH', '/api/push/quiet', { deviceId: id, pause, timeZone });
  console.log(`Notifications to ${device.name} are ${describePause(device) ?? 'not paused'}.`);
}

const unconfirmedIn = async (data: string) =>
  (await managedRelay(data)<UnconfirmedList>('GET', '/api/unconfirmed')).unconfirmed;

async function confirm(typed: string[], { data }: { data: string }) {
  const waiting = await unconfirmedIn(data);
  if (waiting.length === 0) return console.log('No device or agent is waiting to be confirmed.');
  if (typed.length === 0) {
    printTable(
      ['ID', 'NAME', 'ROLE'],
      waiting.map(({ id, name, role }) => [id, name, role ?? 'agent']),
    );
    return advise(
      'Run "nod devices confirm NAME…" for those that you trust, and "nod devices revoke NAME" for the rest.',
    );
  }
  const chosen = typed.map((word) => pick(waiting, word, 'unconfirmed device or agent'));
  await managedRelay(data)('POST', '/api/unconfirmed/confirm', { ids: chosen.map(({ id }) => id) });
  console.log(`Confirmed ${chosen.map(({ name }) => name).join(', ')}.`);
}

export function devicesCommand() {
  const command = new Command('devices').description('list, pause, revoke or confirm paired devices');
  command
    .command('list', { isDefault: true })
    .description('list the paired devices')
    .option('--json', 'print JSON')
    .addOption(dataOption())
    .action(async ({ data, json }) => {
      const { devices } = await managedRelay(data)<DeviceList>('GET', '/api/devices');
      if (json) return printJson({ devices });
      if (devices.length === 0) return advise('No devices are paired. Run "nod pair" to add one.');
      printTable(
        ['ID', 'NAME', 'ROLE', 'LAST SEEN', 'PUSH'],
        devices.map((device) => [
          device.id,
          device.name,
          device.role,
          when(device.lastSeenAt),
          pushColumn(device),
        ]),
      );
    });
  command
    .command('revoke')
    .description("end a device's access at once")
    .argument('<device>', 'its id or name')
    .addOption(dataOption())
    .action(async (typed, { data }) => {
      const relay = managedRelay(data);
      const { devices } = await relay<DeviceList>('GET', '/api/devices');
      const holder = pick([...devices, ...(await unconfirmedIn(data))], typed, 'device');
      await relay('DELETE', `/api/${'kind' in holder ? 'unconfirmed' : 'devices'}/${holder.id}`);
      console.log(`Revoked ${holder.name}.`);
    });
  subcommand(command, 'confirm', 'let devices and agents from a restored backup in again, or list them')
    .argument('[names...]', 'their ids or names')
    .action(confirm);
  subcommand(command, 'pause', "pause a device's notifications")
    .argument('<device>', 'its id or name')
    .argument(
      '[length]',
      'hour, morning or indefinite',
      oneOf(['hour', 'morning', 'indefinite']),
      'indefinite',
    )
    .action((typed, length, { data }) => setPause(data, typed, length));
  subcommand(command, 'resume', "resume a device's notifications")
    .argument('<device>', 'its id or name')
    .action((typed, { data }) => setPause(data, typed, 'off'));
  subcommand(command, 'wait', 'show or set how long the push waits for a prompt that a terminal also shows')
    .argument('[time]', 'such as 30s or 2m; 0 pushes at once', wait)
    .action(async (terminalWaitSeconds, { data }) => {
      const relay = managedRelay(data);
      const now = await (terminalWaitSeconds === undefined
        ? relay<PushSettings>('GET', '/api/push/settings')
        : relay<PushSettings>('PUT', '/api/push/settings', { terminalWaitSeconds }));
      const delay = now.terminalWaitSeconds ? `after ${now.terminalWaitSeconds} s` : 'at once';
      console.log(`A prompt that a terminal also shows is pushed ${delay}.`);
    });
  return command;
}
