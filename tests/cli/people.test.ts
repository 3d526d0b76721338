import { expect, test } from 'vitest';
import { apiClient, startRelay } from '../support/relay-process.ts';

test('the terminal names, lists and removes people, and says nothing of them to someone alone', async () => {
  const relay = await startRelay();
  await relay.pair({ name: 'Pixel' });
  const said = async (...words) => (await relay.nod(...words)).stdout;
  expect((await said('devices')) + (await said('devices', '--json'))).not.toMatch(/person/i);

  expect(await said('devices', 'assign', 'pixel', ' Ann ')).toBe('Pixel belongs to Ann.\n');
  const { code } = JSON.parse(await said('pair', '--role', 'approver', '--person', 'Bob / Ops?', '--json'));
  await apiClient(relay.url)('POST', '/api/pair', { code, name: 'iPhone' });
  await said('agent', 'add', 'laptop', '--person', 'bob/ops?');
  expect(await said('devices')).toMatch(/PERSON.*Pixel +Ann +owner.*iPhone +Bob \/ Ops\? +approver/s);

  expect(await relay.nod('devices', 'revoke', '--person', 'Cy')).toMatchObject({
    code: 2,
    stderr: 'nod: Nobody has the name "Cy".\n',
  });
  expect(await said('devices', 'revoke', '--person', 'BOB/OPS?')).toBe(
    'Removed Bob / Ops?, and revoked iPhone, laptop.\n',
  );
}, 90_000);
