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
  const early = rig.relay.invite('owner');
  rig.clock.skip(10 * MINUTE - 1);
  expect((await redeem(rig, early.code, ' ')).body.error.message).toBe('The name must not be blank.');
  expect((await redeem(rig, early.code)).status).toBe(200);
  const late = rig.relay.invite('owner');
  rig.clock.skip(10 * MINUTE);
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

const preview = (rig, code) => apiClient(rig.url)('POST', '/api/pair/preview', { code });

test("a look at a code gives its role and leaves it unspent, and a passkey's code has none", async () => {
  const rig = await startRig();
  const { code } = rig.relay.invite('viewer');
  expect((await preview(rig, code.toLowerCase())).body).toEqual({ role: 'viewer' });
  expect((await redeem(rig, code)).status).toBe(200);
  expect((await preview(rig, code)).body.error.code).toBe('bad_code');
  expect((await preview(rig, rig.relay.pairing.issue('passkey').code)).body.error.code).toBe('bad_code');
});

test('looking at wrong codes counts against the same limit as pairing with them', async () => {
  const rig = await startRig();
  const { code } = rig.relay.invite('owner');
  for (let tries = 0; tries < 20; tries++) await preview(rig, 'AAAAAAAA');
  expect([(await preview(rig, code)).status, (await redeem(rig, code)).status]).toEqual([429, 429]);
});

test('a pairing that replaces another revokes it and takes its name, but only if it succeeds', async () => {
  const rig = await startRig();
  const old = rig.pair('owner', 'Pixel');
  const again = (code) =>
    apiClient(rig.url)('POST', '/api/pair', { code, name: 'Pixel', replaces: old.token });
  expect((await again('AAAAAAAA')).status).toBe(400);
  const { code } = (await old.api('POST', '/api/pairing-codes', { role: 'viewer' })).body;

  expect((await again(code)).body.device).toMatchObject({ name: 'Pixel', role: 'viewer' });
  expect((await old.api('GET', '/api/me')).status).toBe(401);
  expect((await again(rig.relay.invite('owner').code)).body.device.name).toBe('Pixel (2)');
});
