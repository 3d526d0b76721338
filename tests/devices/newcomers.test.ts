import { expect, test } from 'vitest';
import { apiClient } from '../support/relay-process.ts';
import { startRig } from '../support/rig.ts';
import { wiredNtfyPhone, wiredNtfyServer } from '../support/wired-ntfy.ts';

const redeem = async (rig, { code }, name = 'Stranger') =>
  (await apiClient(rig.url)('POST', '/api/pair', { code, name })).status;
const codeFrom = async ({ api }, role = 'viewer') => (await api('POST', '/api/pairing-codes', { role })).body;
const newsOn = ({ received }) => received.filter(({ data }) => data.type === 'device');

test.each([
  ['a code from the app', 'viewer', async (rig, owner) => redeem(rig, await codeFrom(owner))],
  [
    'a code from the terminal',
    'owner',
    async (rig) => redeem(rig, await rig.terminal('POST', '/api/pairing-codes', {})),
  ],
  [
    'nod pair --ntfy',
    'approver',
    (rig) =>
      rig.terminal('POST', '/api/ntfy-pairings', { server: wiredNtfyServer(rig).url, name: 'Stranger' }),
  ],
  [
    'an ntfy channel',
    'approver',
    (_, { api }) => api('POST', '/api/ntfy-channels', { server: 'https://ntfy.test', name: 'Stranger' }),
  ],
])('every owner is told of a device that came by %s', async (_, role, add) => {
  const rig = await startRig();
  const [pixel, laptop, approver] = ['owner', 'owner', 'approver'].map((role) => rig.subscriber(role));
  await add(rig, pixel);
  await rig.advance(5_000);
  const told = [{ title: `A new ${role} was paired`, body: expect.stringContaining('Stranger') }];
  expect([pixel, laptop, approver].map(newsOn)).toMatchObject([told, told, []]);
});

test('a pause from the terminal only delays that news', async () => {
  const rig = await startRig();
  const owner = rig.subscriber();
  const pause = (pause) =>
    rig.link('PATCH', '/api/push/quiet', { deviceId: owner.device.id, pause, timeZone: 'UTC' });
  await pause('indefinite');
  await redeem(rig, await codeFrom(owner));
  await rig.advance(5_000);
  await pause('off');
  await rig.advance(5_000);
  expect(newsOn(owner)).toHaveLength(1);
});

test('a new code ends the last, whoever made it', async () => {
  const rig = await startRig();
  const owner = rig.pair();
  const codes = [
    await rig.terminal('POST', '/api/pairing-codes', {}),
    await codeFrom(owner),
    await codeFrom(owner),
  ];
  expect(await Promise.all(codes.map((code) => redeem(rig, code)))).toEqual([400, 400, 200]);
});

test('a code can be cancelled, which leaves a device its way to a new address', async () => {
  const rig = await startRig();
  const owner = rig.pair();
  const [move, code] = [{ code: rig.relay.pairing.issueMove(owner.device.id) }, await codeFrom(owner)];
  const cancel = async () => (await owner.api('DELETE', '/api/pairing-codes')).body.cancelled;
  expect([await cancel(), await cancel()]).toEqual([true, false]);
  expect([await redeem(rig, code), await redeem(rig, move)]).toEqual([400, 200]);
});

test('a code that was made with nobody to ask ends once there is somebody', async () => {
  const rig = await startRig();
  const code = await rig.link('POST', '/api/pairing-codes', {});
  await wiredNtfyPhone(rig);
  expect(await redeem(rig, code)).toBe(400);
});
