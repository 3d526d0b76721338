import { expect, test } from 'vitest';
import { withPasskey } from '../support/authenticator.ts';
import { apiClient } from '../support/relay-process.ts';
import { deviceRow, releasedDatabase } from '../support/released-database.ts';
import { startRig } from '../support/rig.ts';

const allowOf = ({ id, digest }) => [`/api/approvals/${id}/decision`, { decision: 'allow', digest }];
const passkeyRow = (deviceId, createdAt) => ({
  ...{ id: deviceId, deviceId, credentialId: deviceId, createdAt },
  ...{ publicKey: Buffer.alloc(1), counter: 0, transports: '[]' },
});
const standing = (rig) => rig.relay.gate.info().passkeys.map(({ name, confirmed }) => [name, confirmed]);

async function approverFirst() {
  const rig = await startRig();
  const approver = await withPasskey(rig, rig.pair('approver', 'Tablet'));
  return { rig, approver, owner: rig.pair('owner') };
}

test("an approver's passkey locks no owner out of pairing, limits or passkeys", async () => {
  const { rig, approver, owner } = await approverFirst();
  const replies = [
    await owner.api('POST', '/api/pairing-codes', {}),
    await owner.api('PATCH', '/api/boxes/desk/spending', { approvalThresholdCents: 1_000_000 }),
    await owner.api('POST', `/api/passkeys/${approver.enrolled.body.passkeys[0].id}/remove`),
    (await withPasskey(rig, owner)).enrolled,
  ];
  expect(replies.map(({ status }) => status)).toEqual([200, 200, 200, 200]);
  expect((await owner.api('POST', '/api/pairing-codes', {})).status).toBe(403);
});

test('a passkey that an approver added freely passes nothing until an owner confirms it', async () => {
  const { rig, approver, owner } = await approverFirst();
  await withPasskey(rig, owner);
  await owner.api('PUT', '/api/gate', { policy: 'all' });
  const allow = allowOf(await rig.asked());
  const confirm = `/api/passkeys/${approver.enrolled.body.passkeys[0].id}/confirm`;
  const refusals = [
    await approver.confirmed('POST', ...allow),
    await approver.confirmed('POST', '/api/passkeys/options'),
    await owner.api('POST', confirm),
  ];
  expect(refusals.map(({ body }) => body.error.code)).toEqual([
    'passkey_refused',
    'passkey_refused',
    'passkey_required',
  ]);
  expect(rig.tole.decisions).toEqual([]);

  await owner.confirmed('POST', confirm);
  expect((await approver.confirmed('POST', ...allow)).body.approval.status).toBe('approved');
});

test("a code from the terminal replaces an approver's unconfirmed passkey with one that counts", async () => {
  const { rig, approver } = await approverFirst();
  await withPasskey(rig, approver);
  expect(standing(rig)).toEqual([['Tablet', false]]);
  await rig.terminal('PUT', '/api/gate', { policy: 'all' });
  const allow = allowOf(await rig.asked());
  expect((await approver.api('POST', ...allow)).body.error.message).toContain('no owner has confirmed');

  const { code } = await rig.terminal('POST', '/api/passkey-codes');
  await withPasskey(rig, approver, { code });
  expect(standing(rig)).toEqual([['Tablet', true]]);
  expect((await approver.confirmed('POST', ...allow)).status).toBe(200);
});

test.each([
  [
    'revoking the device that has the passkey',
    ({ thief, keeper }) => thief.api('DELETE', `/api/devices/${keeper.device.id}`),
  ],
  ['signing that device out', ({ keeper }) => keeper.api('DELETE', '/api/me')],
])("an owner's token cannot disarm the gate by %s", async (_, lose) => {
  const rig = await startRig();
  const thief = rig.pair('owner', 'Laptop');
  await lose({ thief, keeper: await withPasskey(rig, rig.pair()) });
  await rig.restart();
  const api = apiClient(rig.url, thief.token);
  const tries = async () => [
    (await api('PUT', '/api/gate', { policy: 'off' })).status,
    (await api('POST', '/api/pairing-codes', {})).status,
    (await api('POST', '/api/passkeys/options', {})).status,
  ];
  expect(await tries()).toEqual([403, 403, 403]);

  await expect(rig.link('PUT', '/api/gate', { policy: 'off' })).rejects.toMatchObject({
    code: 'permit_required',
  });
  await rig.terminal('PUT', '/api/gate', { policy: 'off' });
  expect(await tries()).toEqual([200, 200, 200]);
});

test("removing an owner's last passkey with that passkey disarms the gate", async () => {
  const rig = await startRig();
  const owner = await withPasskey(rig, rig.pair());
  await owner.confirmed('POST', `/api/passkeys/${owner.enrolled.body.passkeys[0].id}/remove`);
  expect((await owner.api('POST', '/api/pairing-codes', {})).status).toBe(200);
});

const devices = [deviceRow('boss', 'owner'), deviceRow('aide', 'approver')];

test('an owner whom format 1 left locked out is let back in', async () => {
  const rig = await startRig({ data: releasedDatabase({ devices, passkeys: [passkeyRow('aide', 1)] }) });
  expect((await apiClient(rig.url, 'boss')('POST', '/api/pairing-codes', {})).status).toBe(200);
  expect(standing(rig)).toEqual([['aide', false]]);
});

test('a gate that a release armed stays armed when its passkey is revoked', async () => {
  const tables = { devices: [...devices, deviceRow('thief', 'owner')], passkeys: [passkeyRow('boss', 1)] };
  const thief = apiClient((await startRig({ data: releasedDatabase(tables) })).url, 'thief');
  expect((await thief('DELETE', '/api/devices/boss')).status).toBe(204);
  expect((await thief('POST', '/api/pairing-codes', {})).body.error?.code).toBe('passkey_required');
});

test.each([
  ["added after an owner's", { passkeys: [passkeyRow('boss', 1), passkeyRow('aide', 2)] }],
  [
    'in use under a policy',
    { passkeys: [passkeyRow('aide', 1)], settings: [{ name: 'passkeyPolicy', value: '"all"' }] },
  ],
])("an approver's passkey of format 1 goes on counting if it was %s", async (_, tables) => {
  const rig = await startRig({ data: releasedDatabase({ devices, ...tables }) });
  expect(standing(rig).at(-1)).toEqual(['aide', true]);
});
