import { expect, test } from 'vitest';
import { limits } from '#protocol/limits.ts';
import { WEB_ADDRESS_ADVICE } from '#protocol/web-address.ts';
import { createApp } from '../../server-push-relay/http/app.ts';
import { startRig } from '../support/rig.ts';

test('a body at the limit is read, and one past it is refused, with or without a length', async () => {
  const rig = await startRig();
  const post = async (body, extra = {}) =>
    (await fetch(`${rig.url}/api/pair`, { method: 'POST', body, ...extra })).status;
  const padded = (bytes) =>
    JSON.stringify({ code: rig.relay.invite('owner').code, name: 'Pixel' }).padEnd(bytes);
  expect(await post(padded(limits.bodyBytes))).toBe(200);
  expect(await post(padded(limits.bodyBytes + 1))).toBe(413);
  expect(await post(new Blob([padded(limits.bodyBytes + 1)]).stream(), { duplex: 'half' })).toBe(413);
});

test.each([
  [{ decision: 'ALLOW' }],
  [{ decision: true }],
  [{ digest: undefined }],
  [{ decision: ['allow'] }],
])('a decision with %j decides nothing', async (change) => {
  const rig = await startRig();
  const { id, digest } = await rig.asked();
  const reply = await rig
    .pair()
    .api('POST', `/api/approvals/${id}/decision`, { decision: 'allow', digest, ...change });
  expect(reply).toMatchObject({ status: 400, body: { error: { code: 'invalid' } } });
  expect(rig.tole.decisions).toEqual([]);
});

test.each([
  ['/api/pair', { code: 'x', name: ' ' }, 'name', 'The name must not be blank.'],
  ['/api/pair', { name: 'Pixel' }, 'code', 'The code must be given.'],
  ['/api/pair', { code: 7, name: 'Pixel' }, 'code', 'The code must be text.'],
  ['/api/pair', [], '', 'The request must be a JSON object.'],
  ['/api/pairing-codes', { role: 'x' }, 'role', 'The role must be one of: viewer, approver, owner.'],
  [
    '/api/boxes/tole/tasks',
    { requestId: 'abcdefgh', goal: 'Go', budgetCents: 1e9 },
    'budgetCents',
    'The budget must be at most $1,000,000.00.',
  ],
  [
    '/api/boxes/tole/sessions',
    { requestId: 'abcdefgh', goal: 'Go', budget: { maxTokens: 0 } },
    'budget.maxTokens',
    'The token limit must be above 0.',
  ],
  [
    '/api/ntfy-channels',
    { server: 'ftp://ntfy.test' },
    'server',
    `The server is not valid. ${WEB_ADDRESS_ADVICE}`,
  ],
])('%s with %j gets a sentence, and names the field beside it', async (path, sent, field, message) => {
  const { body } = await (await startRig()).pair().api('POST', path, sent);
  expect(body).toMatchObject({ error: { code: 'invalid', message }, fields: [{ field }] });
});

test('a subscription that could never be pushed to is refused, and the old one is kept', async () => {
  const rig = await startRig();
  const device = rig.subscriber();
  const { endpoint, keys } = device.subscription;
  for (const bad of [
    { endpoint: 'http://push.test/x', keys },
    { endpoint, keys: { ...keys, p256dh: 'AAAA' } },
    { endpoint, keys: { ...keys, p256dh: '' } },
    { endpoint, keys: { ...keys, auth: 'short' } },
  ]) {
    expect((await device.api('PUT', '/api/push', bad)).status).toBe(400);
  }
  await rig.asked();
  expect(device.received).toHaveLength(1);
});

test('every reply carries the security policy, and an unknown route is a JSON error', async () => {
  const rig = await startRig();
  const response = await fetch(`${rig.url}/api/nothing`);
  expect([response.status, (await response.json()).error.code]).toEqual([404, 'not_found']);
  expect(response.headers.get('content-security-policy')).toMatch(/^default-src 'none'; script-src 'self';/);
});

test('the routes take a standard Request, with no server behind it', async () => {
  const { relay } = await startRig();
  const app = createApp(relay, { terminalToken: 'terminal' });
  const body = JSON.stringify({ code: relay.invite('owner').code, name: 'Pixel' });
  const paired = await app.fetch(new Request('http://relay.test/api/pair', { method: 'POST', body }));
  const headers = { authorization: `Bearer ${(await paired.json()).token}` };
  const state = await app.fetch(new Request('http://relay.test/api/state', { headers }));
  expect([state.status, state.headers.get('cache-control')]).toEqual([200, 'no-store']);
  expect((await state.json()).approvals).toEqual([]);
});

test('a body may start with the byte order mark that PowerShell writes', async () => {
  const rig = await startRig();
  const body = `\ufeff${JSON.stringify({ code: rig.relay.invite('owner').code, name: 'Pixel' })}`;
  expect((await fetch(`${rig.url}/api/pair`, { method: 'POST', body })).status).toBe(200);
});
