import { expect, test } from 'vitest';
import { sha256 } from '../../server-push-relay/system/secrets.ts';
import { apiClient } from '../support/relay-process.ts';
import { deviceRow, releasedDatabase } from '../support/released-database.ts';
import { startRig } from '../support/rig.ts';
import { wiredNtfy } from '../support/wired-ntfy.ts';

const namesOf = (holders) => holders.all().map(({ name }) => name);

async function pairedAs(rig, ...names) {
  const given = [];
  for (const name of names) {
    const { code } = rig.relay.invite('approver');
    given.push((await apiClient(rig.url)('POST', '/api/pair', { code, name })).body.device.name);
  }
  return given;
}

test('a name that is taken, in any case, spacing or Unicode form, gets a number', async () => {
  expect(await pairedAs(await startRig(), 'My café', 'MY  CAFE\u0301', 'My café', 'My café (2)')).toEqual([
    'My café',
    'MY  CAFE\u0301 (2)',
    'My café (3)',
    'My café (4)',
  ]);
});

test('a numbered name keeps to the limit, and to whole characters', async () => {
  const long = `a${'😀'.repeat(29)}b`;
  expect(await pairedAs(await startRig(), long, long)).toEqual([long, `a${'😀'.repeat(27)} (2)`]);
});

test('ntfy channels and agent tokens are numbered too, and no token is called terminal', async () => {
  const rig = await startRig();
  const channels = [await wiredNtfy(rig), await wiredNtfy(rig)];
  expect(channels.map(({ device }) => device.name)).toEqual(['ntfy', 'ntfy (2)']);
  for (const name of ['builder', 'Builder', ' Terminal']) await rig.terminal('POST', '/api/agents', { name });
  expect(namesOf(rig.relay.agents)).toEqual(['builder', 'Builder (2)', 'Terminal (2)']);
});

test('equal names in format 1 are made distinct at the start, and the others stay', async () => {
  const devices = ['Pixel', 'pixel', 'Pixel (2)', 'Pixel'].map((name, n) =>
    deviceRow(`d${n}`, 'owner', name),
  );
  const agents = ['terminal', 'ci', 'CI'].map((name) => ({
    ...{ id: name, name, tokenHash: sha256(name) },
    ...{ dailyCeilingCents: 0, createdAt: 1 },
  }));
  const rig = await startRig({ data: releasedDatabase({ devices, agents }) });
  await rig.restart();
  expect(namesOf(rig.relay.devices)).toEqual(['Pixel', 'pixel (3)', 'Pixel (2)', 'Pixel (4)']);
  expect(namesOf(rig.relay.agents)).toEqual(['terminal (2)', 'ci', 'CI (2)']);
});
