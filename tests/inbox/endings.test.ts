import { describe, expect, test } from 'vitest';
import { MINUTE, startRig, TOLE_URL } from '../support/rig.ts';

describe.each(['classic', 'current'])('how an approval on %s tole ends', (generation) => {
  test('answered on the box', async () => {
    const rig = await startRig({ generation });
    const { remoteId } = await rig.asked();
    rig.tole.decideElsewhere(remoteId, 'deny');
    await rig.advance(1_000);
    expect(rig.approval(remoteId)).toMatchObject({ status: 'denied', answeredBy: null, answeredVia: 'box' });
  });

  test.each([0, 60 * MINUTE, -60 * MINUTE])(
    "expired, with the box's clock off by %i ms",
    async (boxClockOffset) => {
      const rig = await startRig({ generation, boxClockOffset });
      const approval = await rig.asked();
      expect(Math.abs(approval.expiresAt - rig.clock.now() - 15 * MINUTE)).toBeLessThanOrEqual(1_000);
      await rig.advance(15 * MINUTE - 3_000);
      expect(rig.approval(approval.remoteId).status).toBe('pending');
      await rig.advance(5_000);
      expect(rig.approval(approval.remoteId)).toMatchObject({
        status: 'expired',
        reason: expect.stringContaining('Nobody'),
      });
      expect(await rig.decide(approval, 'allow')).toMatchObject({ code: 'too_late' });
    },
  );

  test('lost in a restart of tole', async () => {
    const rig = await startRig({ generation });
    const { remoteId } = await rig.asked();
    rig.tole.restart();
    await rig.advance(1_000);
    expect(rig.approval(remoteId)).toMatchObject({
      status: 'withdrawn',
      reason: expect.stringContaining('restarted'),
    });
  });

  test('an unreachable box keeps its approvals until their deadline, and they never get a late allow', async () => {
    const rig = await startRig({ generation });
    const [waiting, answered] = [await rig.asked(), await rig.asked()];
    rig.network.down.add(TOLE_URL);
    await rig.advance(MINUTE);
    await rig.decide(answered, 'allow', { ms: 10 * MINUTE });
    expect(rig.box()).toMatchObject({ status: 'unreachable', problem: expect.stringContaining(TOLE_URL) });
    expect(rig.approval(waiting.remoteId).status).toBe('pending');
    await rig.advance(5 * MINUTE);
    rig.network.down.clear();
    await rig.advance(MINUTE);
    expect(rig.state().approvals.map(({ status }) => status)).toEqual(['expired', 'expired']);
    expect(rig.tole.decisions).toEqual([]);
  });
});

test('a box left out of a restart withdraws its approvals, and they return with it', async () => {
  const rig = await startRig();
  const { remoteId, id } = await rig.asked();
  await rig.restart({ tole: undefined, toleToken: undefined });
  expect(rig.approval(remoteId).status).toBe('withdrawn');
  await rig.advance(1_000);
  await rig.restart();
  expect(rig.approval(remoteId)).toMatchObject({ id, status: 'pending' });
});

test('a poll that began before an answer does not reopen it', async () => {
  const rig = await startRig();
  const approval = await rig.asked();
  let deliver: () => void;
  rig.network.hosts.set(TOLE_URL, async (request) => {
    const reply = await rig.tole.handle(request);
    if (request.path === '/approvals' && !deliver) await new Promise((resolve) => (deliver = resolve));
    return reply;
  });
  await rig.advance(1_500);
  await rig.decide(approval, 'deny');
  deliver();
  await rig.advance();
  expect(rig.approval(approval.remoteId)).toMatchObject({ status: 'denied', answeredBy: 'Pixel' });
});
