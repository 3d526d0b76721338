import { Command } from 'commander';
import type { DeviceDetails, DeviceList } from '../../protocol/device.ts';
import { dataOption } from '../options.ts';
import { pick } from '../pick.ts';
import { printJson, printTable, when } from '../print.ts';
import { localRelay } from '../relay-link.ts';

const pushColumn = ({ push }: DeviceDetails) =>
  push ? (push.lastError ?? `on (${push.endpointHost})`) : 'off';

export function devicesCommand() {
  const command = new Command('devices').description('list or revoke paired devices');
  command
    .command('list', { isDefault: true })
    .description('list the paired devices')
    .option('--json', 'print JSON')
    .addOption(dataOption())
    .action(async ({ data, json }) => {
      const { devices } = await localRelay(data)<DeviceList>('GET', '/api/devices');
      if (json) return printJson({ devices });
      if (devices.length === 0) return console.log('No devices are paired. Run "nod pair" to add one.');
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
      const relay = localRelay(data);
      const { id, name } = pick((await relay<DeviceList>('GET', '/api/devices')).devices, typed, 'device');
      await relay('DELETE', `/api/devices/${id}`);
      console.log(`Revoked ${name}.`);
    });
  return command;
}
