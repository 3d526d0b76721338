import { describe, expect, test } from 'vitest';
import { MINUTE, startRig, TOLE_URL } from '../support/rig.ts';

const DECISION = /^POST .*\/decision$/;

describe.each(['classic', 'current'])('deciding on %s tole', (generation) => {
  async function pending(fields?, toleOptions?) {
    const rig = await startRig({ generation, toleOptions });
    const approval = await rig.asked(fields);
    return { rig, tole: rig.tole, approval, now: () => rig.approval(approval.remoteId) };
  }

  test('an allow reaches the box once, and who answered is recorded', async () => {
    const { rig, tole, approval } = await pending();
    const answeredAt = rig.clock.now();
    const first = await rig.decide(approval, 'allow');
    expect(first).toMatchObject({ status: 'approved', answeredBy: 'Pixel', answeredVia: 'app', answeredAt });
    expect(await rig.decide(approval, 'allow', { name: 'Laptop' })).toEqual(first);
    await rig.advance(MINUTE);
    expect(tole.decisions).toEqual([{ id: approval.remoteId, decision: 'allow' }]);
    expect(tole.resumes).toHaveLength(1);
  });

  test('of two opposite answers the first wins, and the second learns who did', async () => {
    const { rig, tole, approval } = await pending();
    const [won, lost] = await Promise.all([
      rig.decide(approval, 'deny'),
      rig.decide(approval, 'allow', { name: 'Laptop' }),
    ]);
    expect(won.status).toBe('denied');
    expect(lost).toMatchObject({
      code: 'lost',
      extra: { approval: { answeredBy: 'Pixel', verdict: 'deny' } },
    });
    expect(tole.decisions).toHaveLength(1);
  });

  test('a wrong digest is refused and nothing is posted', async () => {
    const { rig, tole, approval, now } = await pending();
    expect(await rig.decide({ ...approval, digest: 'other' }, 'allow')).toMatchObject({ code: 'changed' });
    expect(now().status).toBe('pending');
    expect(tole.decisions).toEqual([]);
  });

  test.each([
    ['deny', 'allow', { code: 'lost' }],
    ['allow', 'deny', { code: 'lost' }],
    ['allow', 'allow', { status: 'approved', answeredBy: null }],
  ])('after a %s on the box that no poll has seen, an %s is not posted', async (there, here, result) => {
    const { rig, tole, approval, now } = await pending();
    tole.decideElsewhere(approval.remoteId, there);
    expect(await rig.decide(approval, here)).toMatchObject(result);
    expect(now()).toMatchObject({ verdict: there, answeredVia: 'box' });
    expect(tole.decisions).toEqual([]);
  });

  test("an allow that loses on the box between the read and the post takes the body's verdict", async () => {
    const { rig, tole, approval, now } = await pending();
    const release = tole.fault(DECISION, 'hold');
    await rig.decide(approval, 'allow');
    tole.decideElsewhere(approval.remoteId, 'deny');
    release();
    await rig.advance();
    expect(now()).toMatchObject({ status: 'denied', answeredBy: null });
  });

  test('after a lost reply the box is read, not posted to again', async () => {
    const { rig, tole, approval, now } = await pending();
    tole.fault(DECISION, 'drop-after', { times: 1 });
    await rig.decide(approval, 'allow', { ms: MINUTE });
    expect(now()).toMatchObject({ status: 'approved', answeredBy: 'Pixel' });
    expect(tole.decisions).toHaveLength(1);
  });

  test.each([['drop-before'], [{ status: 500 }], [{ status: 503 }], [{ status: 429 }]])(
    'a post that did not take (%j) is made again',
    async (fault) => {
      const { rig, tole, approval, now } = await pending();
      tole.fault(DECISION, fault, { times: 1 });
      await rig.decide(approval, 'allow', { ms: 5_000 });
      expect(now()).toMatchObject({ status: 'approved', answeredBy: 'Pixel', reason: null });
      expect(tole.resumes).toHaveLength(1);
    },
  );

  test('nothing is posted while a post is open, however long', async () => {
    const { rig, tole, approval, now } = await pending();
    const release = tole.fault(DECISION, 'hold');
    expect(await rig.decide(approval, 'allow', { ms: 10 * MINUTE })).toMatchObject({ status: 'sending' });
    expect(tole.decisions).toHaveLength(1);
    release();
    await rig.advance();
    expect(now().status).toBe('approved');
  });

  test('after a restart, a post that may still be open is waited out', async () => {
    const { rig, tole, approval, now } = await pending();
    const release = tole.fault(DECISION, 'hold', { times: 1 });
    await rig.decide(approval, 'allow');
    await rig.restart();
    await rig.advance(10_000);
    release();
    await rig.advance(MINUTE);
    expect(now()).toMatchObject({ status: 'approved', answeredBy: 'Pixel' });
    expect(tole.decisions).toHaveLength(1);
  });

  test('an answer given while the box is down survives a restart and arrives once', async () => {
    const { rig, tole, approval, now } = await pending();
    rig.network.down.add(TOLE_URL);
    expect(await rig.decide(approval, 'allow', { ms: 3_000 })).toMatchObject({ status: 'sending' });
    await rig.restart();
    rig.network.down.clear();
    await rig.advance(5_000);
    expect(now().status).toBe('approved');
    expect(tole.decisions).toHaveLength(1);
  });

  test('an answer the box refuses is pending again, with the reason', async () => {
    const { rig, tole, approval, now } = await pending();
    tole.fault(DECISION, { status: 403, body: { error: 'owner only' } }, { times: 1 });
    expect(await rig.decide(approval, 'allow')).toMatchObject({ code: 'refused' });
    expect(now()).toMatchObject({
      status: 'pending',
      answeredBy: null,
      reason: expect.stringContaining('owner only'),
    });
    expect(await rig.decide(approval, 'deny')).toMatchObject({ status: 'denied' });
  });

  test('a failed audit write is finished on current, and owned up to on classic', async () => {
    const { rig, tole, approval } = await pending();
    tole.fault(DECISION, 'audit-500', { times: 1 });
    const { status, reason } = await rig.decide(approval, 'allow', { ms: 5_000 });
    expect(status).toBe('approved');
    if (generation === 'current') expect([reason, tole.resumes.length]).toEqual([null, 1]);
    else expect([reason, tole.decisions.length]).toEqual([expect.stringMatching(/^Allowed, not resumed/), 1]);
  });

  test('an allow for a session that is gone says that nothing ran', async () => {
    const { rig, approval } = await pending({ live: false }, { features: [] });
    const result = await rig.decide(approval, 'allow');
    expect(result.extra?.approval ?? result).toMatchObject({
      status: generation === 'current' ? 'withdrawn' : 'approved',
      reason: expect.stringContaining('nothing ran'),
    });
  });
});

describe('delegated approvals', () => {
  test('keep their digest while they count down, and are allowed with their fingerprint', async () => {
    const rig = await startRig();
    const { id } = rig.tole.askDelegated();
    await rig.advance(1_000);
    const seen = rig.approval(id);
    await rig.advance(MINUTE);
    expect(rig.approval(id)).toEqual(seen);
    expect(await rig.decide(seen, 'allow')).toMatchObject({ status: 'approved' });
    expect(rig.tole.applied).toEqual([{ id, decision: 'allow' }]);
  });

  test('an allow that could not be sent for 15 minutes is asked again, but a denial is kept', async () => {
    const rig = await startRig();
    const ids = [1, 2].map(() => rig.tole.askDelegated({ expiresInSeconds: 3600 }).id);
    await rig.advance(1_000);
    rig.network.down.add(TOLE_URL);
    await rig.decide(rig.approval(ids[0]), 'allow');
    await rig.decide(rig.approval(ids[1]), 'deny', { ms: 15 * MINUTE + 5_000 });
    rig.network.down.clear();
    await rig.advance(10_000);
    expect(rig.approval(ids[0])).toMatchObject({
      status: 'pending',
      reason: expect.stringContaining('15 minutes'),
    });
    expect(rig.tole.decisions).toEqual([{ id: ids[1], decision: 'deny' }]);
  });

  test('a lost reply is not passed off as a confirmation', async () => {
    const rig = await startRig();
    const { id } = rig.tole.askDelegated();
    await rig.advance(1_000);
    rig.tole.fault(DECISION, 'drop-after');
    await rig.decide(rig.approval(id), 'allow', { ms: 5_000 });
    expect(rig.approval(id)).toMatchObject({
      status: 'withdrawn',
      reason: expect.stringContaining('never confirmed'),
    });
  });

  test('an allow is not carried over to content that changed just before it', async () => {
    const rig = await startRig();
    const { id } = rig.tole.askDelegated({ display: 'write file a.txt' });
    await rig.advance(1_000);
    const seen = rig.approval(id);
    rig.tole.askDelegated({ id, display: 'write file b.txt' });
    expect(await rig.decide(seen, 'allow')).toMatchObject({ code: 'refused' });
    expect(rig.approval(id)).toMatchObject({
      status: 'pending',
      detail: expect.stringContaining('write file b.txt'),
    });
    expect(rig.tole.decisions).toEqual([]);
  });
});
