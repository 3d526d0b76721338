import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startDesk } from '../support/desk.ts';
import { runNod } from '../support/relay-process.ts';
import { MINUTE, startRig, TOLE_URL } from '../support/rig.ts';
import { tempDir } from '../support/temp.ts';
import { createToleMachine, startSimulatedTole } from '../support/tole/simulator.ts';

test.each(['classic', 'current'])(
  'with 256 sessions on %s tole, no idle second sees more than 3 requests',
  async (generation) => {
    const rig = await startRig({ generation });
    for (let n = 0; n < 256; n++) rig.tole.addSession();
    rig.tole.requests.length = 0;
    await rig.advance(3 * MINUTE);
    const perSecond = {};
    for (const { at } of rig.tole.requests)
      perSecond[Math.floor(at / 1000)] = (perSecond[Math.floor(at / 1000)] ?? 0) + 1;
    expect(Math.max(...Object.values(perSecond))).toBeLessThanOrEqual(3);
    expect(rig.state().sessions).toHaveLength(256);
  },
);

test("a box that hangs delays none of another's approvals, and a removed box's are withdrawn", async () => {
  const rig = await startRig();
  const other = createToleMachine({ now: rig.clock.now });
  rig.network.hosts.set('http://other.test', other.handle);
  const { id } = await rig.settle(rig.relay.catalog.add({ url: 'http://other.test', token: other.token }));
  const stuck = await rig.asked();
  rig.tole.fault(/./, 'hang');
  await rig.decide(stuck, 'allow');

  const [first, second] = [other.ask(), other.ask()];
  await rig.advance(1_000);
  expect(await rig.decide(rig.approval(first.id), 'deny')).toMatchObject({ status: 'denied', boxId: id });
  rig.relay.catalog.remove(id);
  expect(rig.approval(second.id).status).toBe('withdrawn');
  expect(rig.state().sessions.filter(({ boxId, state }) => boxId === id && state !== 'ended')).toEqual([]);
  other.stop();
});

test('owners get one push per outage, after two minutes, across restarts too', async () => {
  const rig = await startRig();
  const [owner, approver] = [rig.subscriber('owner'), rig.subscriber('approver')];
  rig.network.down.add(TOLE_URL);
  await rig.advance(2 * MINUTE - 5_000);
  expect(owner.received).toEqual([]);
  await rig.advance(20_000);
  await rig.restart();
  await rig.advance(10 * MINUTE);
  rig.network.down.clear();
  await rig.advance(10_000);
  rig.tole.restart({ token: 'rotated' });
  await rig.advance(3 * MINUTE);
  expect(owner.received.map(({ title }) => title)).toEqual([
    'tole cannot be reached',
    'tole has a sign-in problem',
  ]);
  expect(approver.received).toEqual([]);
});

test('a box is not reported down for the time in which the relay slept', async () => {
  const rig = await startRig();
  const owner = rig.subscriber('owner');
  rig.network.down.add(TOLE_URL);
  await rig.advance(10_000);
  rig.clock.skip(60 * MINUTE);
  await rig.advance(MINUTE);
  expect(owner.received).toEqual([]);
  await rig.advance(2 * MINUTE);
  expect(owner.received).toMatchObject([{ title: 'tole cannot be reached' }]);
});

test.skipIf(process.platform === 'win32')(
  'nod box adds one on a socket with Basic auth, keeps it, and removes it',
  async () => {
    const socketPath = join(tempDir(), 's');
    const tole = await startSimulatedTole({ socketPath, basic: { user: 'ops', password: 'secret' } });
    const { relay, answer } = await startDesk();
    const add = (...args) =>
      runNod(['box', 'add', socketPath, '--tole-user', 'ops', '--data', relay.dataDir, ...args], {
        env: { TOLE_SERVE_TOKEN: 'secret' },
      });
    expect((await add('--name', 'Attic')).stdout).toBe('Added Attic, which is online.\n');
    expect((await add()).stderr).toContain('Attic already has that address');
    await relay.stop();
    await relay.start();
    tole.ask();
    expect((await answer('deny')).status).toBe(200);
    expect((await relay.nod('box', 'list')).stdout).toMatch(/attic +Attic +tole +unix:\S+ +online/);
    expect((await relay.nod('box', 'remove', 'desk')).stderr).toContain('built in');
    expect((await relay.nod('box', 'remove', 'ATTIC')).code).toBe(0);
    expect((await relay.nod('box')).stdout).not.toContain('Attic');
    await tole.stop();
  },
);
