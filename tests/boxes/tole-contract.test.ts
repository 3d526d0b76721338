import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { rawClient, useTole } from '../support/tole/client.ts';
import { describeToleContract } from '../support/tole/contract.ts';
import { ConnectionDropped, createToleMachine, startSimulatedTole } from '../support/tole/simulator.ts';
import { useFolder } from '../support/tole/workspace.ts';

const classic = {
  current: false,
  caseSensitiveLogin: true,
  checksBodies: true,
  confinesFolders: true,
  steering: true,
  usageReport: true,
};

describeToleContract('simulated classic tole', () => startSimulatedTole({ generation: 'classic' }), classic);

describeToleContract(
  'simulated tole 0.8',
  () =>
    startSimulatedTole({ generation: 'classic', features: [], usageReport: false, confinesFolders: false }),
  { ...classic, confinesFolders: false, steering: false, usageReport: false },
);

describeToleContract('simulated current tole', () => startSimulatedTole({ generation: 'current' }), {
  ...classic,
  current: true,
  caseSensitiveLogin: false,
});

describe.each(['classic', 'current'] as const)(
  'what only a simulated %s tole can be made to do',
  (generation) => {
    const current = generation === 'current';
    let now = 1_800_000_000_000;
    const box = useTole(() => startSimulatedTole({ generation, now: () => now }));

    it('expires a pending row, and forgets a decided one, after 15 minutes', async () => {
      const pending = box.tole.ask();
      box.tole.decideElsewhere(box.tole.ask().id, 'deny');
      now += 900_000;
      expect(await box.statuses()).toEqual(['pending', 'denied']);
      now += 1;
      expect(await box.statuses()).toEqual(current ? ['expired'] : []);
      expect((await box.decide(pending.id, 'allow')).status).toBe(current ? 409 : 404);
    });

    it('runs nothing for a session that is no longer live', async () => {
      const { id } = box.tole.ask({ live: false });
      expect(await box.decide(id, 'allow')).toMatchObject({
        status: current ? 409 : 202,
        body: { status: 'approved' },
      });
      expect(box.tole.resumes).toEqual([]);
    });

    it('keeps the verdict when the audit fails, and resumes on the repeat', async () => {
      const { id, sessionId } = box.tole.ask();
      box.tole.fault(/decision/, 'audit-500', { times: 1 });
      expect((await box.decide(id, 'allow')).status).toBe(500);
      expect([box.tole.row(id).status, box.tole.resumes]).toEqual(['approved', []]);
      expect((await box.decide(id, 'allow')).status).toBe(202);
      expect(box.tole.resumes).toEqual([sessionId]);
    });

    it.each([
      ['drop-before', 'pending'],
      ['drop-after', 'denied'],
    ] as const)('leaves the row of a %s fault %s', async (kind, status) => {
      const { id } = box.tole.ask();
      box.tole.fault(/^POST/, kind);
      await expect(box.decide(id, 'deny')).rejects.toThrow();
      expect(await box.statuses()).toEqual([status]);
    });

    it('applies a held decision only on release', async () => {
      const { id } = box.tole.ask();
      const release = box.tole.fault(/decision/, 'hold');
      const answer = box.decide(id, 'deny');
      await expect.poll(() => box.tole.decisions).toHaveLength(1);
      expect(box.tole.applied).toEqual([]);
      release();
      expect((await answer).status).toBe(200);
      expect(box.tole.applied).toEqual([{ id, decision: 'deny' }]);
    });

    it('ends a lock-out after a minute', async () => {
      for (let failures = 0; failures < 10; failures++) await box.get('/sessions', {});
      now += 60_000;
      expect((await box.get('/sessions')).status).toBe(429);
      now += 1;
      expect((await box.get('/sessions')).status).toBe(200);
    });

    it('is at capacity with 256 busy sessions', async () => {
      for (let busy = 0; busy < 255; busy++) box.tole.addSession({ busy: true });
      expect((await box.post('/sessions')).status).toBe(200);
      await box.startWaiting();
      expect((await box.post('/sessions')).status).toBe(503);
    });
  },
);

describe('the simulator without TCP', () => {
  it('counts a delegated row down, and wants its id confirmed', async () => {
    let now = 0;
    const machine = createToleMachine({ generation: 'current', now: () => now });
    onTestFinished(machine.stop);
    const { id, fingerprint } = machine.askDelegated();
    const decide = (body: object) =>
      machine.handle({ method: 'POST', path: `/approvals/${id}/decision`, headers: machine.headers, body });
    now += 5000;
    expect(machine.row(id)).toMatchObject({ ageSeconds: 5, expiresInSeconds: 895 });
    expect((await decide({ decision: 'allow' })).status).toBe(400);
    const allow = { decision: 'allow', confirm: id, fingerprint };
    expect((await decide(allow)).body).toEqual({ id, source: 'delegation', status: 'allowed' });
    expect((await decide(allow)).status).toBe(409);
    machine.fault(/decision/, 'drop-before');
    await expect(decide(allow)).rejects.toThrow(ConnectionDropped);
  });

  it('takes HTTP Basic on a Unix socket', async () => {
    const folder = useFolder();
    onTestFinished(folder.remove);
    const socketPath = join(folder.path, 'tole.sock');
    const tole = await startSimulatedTole({ socketPath, basic: { user: 'ann', password: 'pw' } });
    onTestFinished(tole.stop);
    const { get } = rawClient(tole);
    expect((await get('/sessions')).status).toBe(401);
    expect((await get('/sessions', { Authorization: `Basic ${btoa('ann:pw')}` })).status).toBe(200);
  });
});
