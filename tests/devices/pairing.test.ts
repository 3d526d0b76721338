import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { apiClient } from '../support/relay-process.ts';
import { MINUTE, startRig } from '../support/rig.ts';

const redeem = (rig, code, name = 'Pixel') => apiClient(rig.url)('POST', '/api/pair', { code, name });

test('a code works once, however it is typed, and carries its role', async () => {
  const rig = await startRig();
  const { code } = rig.relay.invite('viewer');
  const typed = ` ${code.slice(0, 4).toLowerCase()} – ${code.slice(4)}\n`;
  expect((await redeem(rig, typed, ' Pixel ')).body.device).toMatchObject({ name: 'Pixel', role: 'viewer' });
  expect((await redeem(rig, code)).body.error.code).toBe('bad_code');
});

test('a code lasts ten minutes, and a bad name does not spend it', async () => {
  const rig = await startRig();
  const [early, late] = [rig.relay.invite('owner'), rig.relay.invite('owner')];
  rig.clock.skip(10 * MINUTE - 1);
  expect((await redeem(rig, early.code, ' ')).body.error.message).toBe('name: must not be blank');
  expect((await redeem(rig, early.code)).status).toBe(200);
  rig.clock.skip(1);
  expect((await redeem(rig, late.code)).status).toBe(400);
});

test('no token or code is stored or logged as it is', async () => {
  const rig = await startRig();
  const unused = rig.relay.invite('owner').code;
  const { token } = (await redeem(rig, rig.relay.invite('owner').code)).body;
  // The lock file is left unread: closing it would drop the lock.
  const files = readdirSync(rig.dataDir).filter((name) => name !== 'relay.lock');
  const everything = files.map((name) => readFileSync(join(rig.dataDir, name), 'latin1')).join() + rig.logged;
  expect(everything).toContain('Pixel');
  for (const secret of [token, unused, rig.tole.token]) expect(everything).not.toContain(secret);
});

test("a stranger's wrong codes and tokens are slowed, and lock out no paired device", async () => {
  const rig = await startRig();
  const { api } = rig.pair();
  const statuses = { codes: [], tokens: [] };
  for (let tries = 0; tries < 21; tries++) {
    statuses.codes.push((await redeem(rig, 'AAAAAAAA')).status);
    statuses.tokens.push((await apiClient(rig.url, 'wrong')('GET', '/api/state')).status);
  }
  expect([statuses.codes.slice(-2), statuses.tokens.slice(-2)]).toEqual([
    [400, 429],
    [401, 429],
  ]);
  expect((await api('GET', '/api/state')).status).toBe(200);
  await rig.advance(MINUTE);
  expect((await redeem(rig, rig.relay.invite('owner').code)).status).toBe(200);
});

test('revoking a device ends its open poll', async () => {
  const rig = await startRig();
  const { api, device } = rig.pair('viewer');
  const poll = api('GET', `/api/state?after=${rig.state().rev}&wait=60`);
  await expect.poll(() => rig.relay.devices.get(device.id).lastSeenAt).not.toBeNull();
  await rig.pair('owner').api('DELETE', `/api/devices/${device.id}`);
  expect((await poll).status).toBe(401);
});
