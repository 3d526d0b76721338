import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { MINUTE, startRig } from '../support/rig.ts';
import { tempDir } from '../support/temp.ts';

describe.each(['classic', 'current'])('polling %s tole', (generation) => {
  async function queueReadsIn(rig, ms) {
    rig.tole.requests.length = 0;
    await rig.advance(ms);
    return rig.tole.requests.filter(({ path }) => path === '/approvals').length;
  }

  test('once a second when idle, and every 150 ms while a session is busy', async () => {
    const rig = await startRig({ generation });
    expect(await queueReadsIn(rig, 30_000)).toBe(30);
    rig.tole.addSession({ busy: true });
    await rig.advance(1_000);
    expect(await queueReadsIn(rig, 30_000)).toBe(200);
  });

  test('a wrong token is tried once a minute, so tole never locks the address out', async () => {
    const rig = await startRig({ generation, toleToken: 'wrong' });
    await rig.advance(10 * MINUTE);
    expect(rig.box().status).toBe('unauthorized');
    expect(rig.tole.requests.filter(({ path }) => path !== '/health').length).toBeLessThanOrEqual(11);
    expect(
      (await rig.tole.handle({ method: 'GET', path: '/sessions', headers: rig.tole.headers })).status,
    ).toBe(200);
    expect(rig.logged.join()).not.toContain('wrong');
  });

  test('a rotated token is picked up from its file, trailing newline and all', async () => {
    const tokenFile = join(tempDir(), 'token');
    writeFileSync(tokenFile, '\uFEFFfirst\r\n');
    const rig = await startRig({ generation, tokenFile, toleOptions: { token: 'first' } });
    expect(rig.box().status).toBe('online');
    rig.tole.restart({ token: 'second' });
    await rig.advance(5_000);
    expect(rig.box().status).toBe('unauthorized');
    writeFileSync(tokenFile, 'second\n');
    await rig.advance(1_000);
    expect(rig.box().status).toBe('online');
  });

  test('a box that hangs is timed out, backed off from, and found again', async () => {
    const rig = await startRig({ generation });
    const lift = rig.tole.fault(/./, 'hang');
    await rig.advance(15_000);
    expect(rig.box().status).toBe('unreachable');
    rig.tole.requests.length = 0;
    await rig.advance(MINUTE);
    expect(rig.tole.requests.length).toBeLessThan(10);
    lift();
    await rig.advance(10_000);
    expect(rig.box()).toMatchObject({ status: 'online', problem: null });
  });

  test('an answer that is not a list does not empty the inbox', async () => {
    const rig = await startRig({ generation });
    const { remoteId } = await rig.asked();
    rig.tole.fault(/GET \/approvals/, { status: 200, body: { hello: 'world' } });
    await rig.advance(5_000);
    expect([rig.box().status, rig.approval(remoteId).status]).toEqual(['unreachable', 'pending']);
  });
});

test('an unknown protocol is refused with a clear message', async () => {
  const rig = await startRig({ toleOptions: { protocol: 2 } });
  expect(rig.box()).toMatchObject({ status: 'unreachable', problem: expect.stringContaining('protocol 2') });
});

test('rows that make no sense appear for review and hold up no other', async () => {
  const rig = await startRig();
  for (const row of [
    null,
    7,
    { id: 'x', tool: 5 },
    { id: 'y', status: 'paused', tool: 't', description: 'd' },
  ]) {
    rig.tole.addRawRow(row);
  }
  const good = await rig.asked();
  await rig.advance(5_000);
  const others = rig.state().approvals.filter(({ id }) => id !== good.id);
  expect(others).toHaveLength(4);
  for (const other of others)
    expect(other).toMatchObject({ status: 'pending', subject: null, risks: ['unknown'] });
  expect(await rig.decide(others[0], 'allow')).toMatchObject({ code: 'refused' });
  expect(await rig.decide(good, 'allow')).toMatchObject({ status: 'approved' });
});
