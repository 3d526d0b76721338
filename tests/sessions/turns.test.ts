import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { MINUTE, TOLE_URL } from '../support/rig.ts';
import { startSessionRig } from '../support/session-rig.ts';

describe.each(['classic', 'current'])('turns on %s tole', (generation) => {
  test('the caller is answered at once, and a turn of ten minutes ends with its answer, report and push', async () => {
    const rig = await startSessionRig({ generation });
    const [phone, quiet] = [rig.subscriber(), rig.subscriber()];
    await quiet.api('PATCH', '/api/me', { turnPushes: false });
    const session = await rig.start('wait for it');
    expect(session).toMatchObject({
      title: 'wait for it',
      folder: rig.tole.workspace,
      state: 'running',
      actions: ['steer', 'cancel', 'budget'],
    });
    await rig.advance(10 * MINUTE);
    rig.tole.release();
    await rig.advance(1_000);
    await rig.restart();
    expect(await rig.detail(session)).toMatchObject({
      session: { state: 'idle', title: 'wait for it' },
      turns: [{ status: 'answered', answer: 'Done: wait for it', by: 'Pixel' }],
      usage: { promptTokens: 1000, reasoningTokens: null, turns: [{ costUsd: null }] },
      usageIsOld: false,
    });
    expect(phone.received).toMatchObject([
      { title: expect.stringMatching(/^Finished: .*wait for it$/), data: { type: 'turn' } },
    ]);
    expect(quiet.received).toEqual([]);
  });

  test('a retried request starts nothing twice: at once, later, or after a restart', async () => {
    const rig = await startSessionRig({ generation });
    const start = () =>
      rig.relay.sessions.start('tole', { requestId: 'same-request', goal: 'hello' }, 'Pixel');
    const [first, second] = await rig.settle(Promise.all([start(), start()]));
    await rig.restart();
    expect([second.id, (await rig.settle(start())).id]).toEqual([first.id, first.id]);
    expect(rig.prompts()).toHaveLength(1);
    expect(await rig.start('other', { requestId: 'same-request' })).toMatchObject({ code: 'conflict' });
  });

  test('after a restart of the relay a turn is followed to its end, and never sent again', async () => {
    const rig = await startSessionRig({ generation });
    const session = await rig.start('wait for it');
    await rig.restart();
    expect((await rig.detail(session)).turns).toMatchObject([
      { status: 'running', note: expect.stringContaining('restarted') },
    ]);
    rig.tole.release();
    await rig.advance(2_000);
    // This classic box is on another machine, where its session file is out of reach.
    const known =
      generation === 'current'
        ? { status: 'answered', answer: 'Done: wait for it' }
        : { status: 'ended', answer: null };
    expect((await rig.detail(session)).turns).toMatchObject([known]);
    expect(rig.prompts()).toHaveLength(1);
  });

  test('a prompt that never arrived does not take the answer of the turn before', async () => {
    const rig = await startSessionRig({ generation });
    const session = await rig.start('first');
    rig.tole.fault(/prompt/, 'drop-before');
    await rig.prompt(session, 'second');
    await rig.advance(3_000);
    expect((await rig.detail(session)).turns[1]).toMatchObject({
      status: 'ended',
      answer: null,
      note: expect.stringContaining('lost its connection'),
    });
  });

  test('a stop for approval is no failure; after the allow it is resuming, and then idle', async () => {
    const rig = await startSessionRig({ generation });
    const phone = rig.subscriber();
    const session = await rig.start('write a.txt hi');
    expect(session.state).toBe('needs_you');
    expect(await rig.prompt(session, 'more')).toMatchObject({ code: 'busy' });
    await rig.decide(rig.pendingOf(session), 'allow');
    expect(rig.session(session)).toMatchObject({ state: 'running', resuming: true });
    await rig.advance(2_000);
    expect(rig.session(session)).toMatchObject({ state: 'idle', resuming: false });
    expect((await rig.detail(session)).turns.map(({ status }) => status)).toEqual([
      'asked',
      generation === 'current' ? 'answered' : 'ended',
    ]);
    expect(phone.received.filter(({ data }) => data.type === 'turn')).toHaveLength(1);
  });

  test('after a denial, a prompt still gets its turn, in the same folder', async () => {
    const rig = await startSessionRig({ generation });
    mkdirSync(join(rig.tole.workspace, 'app'));
    const session = await rig.start('write a.txt hi', { folder: 'app' });
    const { id, digest } = rig.pendingOf(session);
    const body = { requestId: 'instead-1', digest, text: 'write b.txt hi' };
    const reply = (await rig.settle(rig.pair().api('POST', `/api/approvals/${id}/redirect`, body))).body;
    expect(reply.approval.status).toBe('denied');
    expect(reply.session.id).toBe(session.id);
    await rig.decide(rig.pendingOf(reply.session), 'allow', { ms: 2_000 });
    expect(['a.txt', 'b.txt'].map((name) => existsSync(join(rig.tole.workspace, 'app', name)))).toEqual([
      false,
      true,
    ]);
  });

  test('steering and cancelling reach the turn, and its report is marked as the last one meanwhile', async () => {
    const rig = await startSessionRig({ generation });
    const session = await rig.start('first');
    await rig.prompt(session, 'wait');
    expect(await rig.detail(session)).toMatchObject({ usage: { steps: 1 }, usageIsOld: true });
    await rig.steer(session, 'be brief', { urgent: true });
    expect(rig.tole.requests.findLast(({ path }) => path.endsWith('/interrupt')).body).toEqual({
      text: 'be brief',
      urgent: true,
    });
    await rig.settle(rig.relay.sessions.cancel(session));
    await rig.advance(1_000);
    expect((await rig.detail(session)).turns.map(({ status }) => status)).toEqual([
      'answered',
      'cancelled',
      'queued',
    ]);
  });

  test('each refusal has its own code and leaves no turn behind', async () => {
    const rig = await startSessionRig({ generation });
    const [idle, busy] = [await rig.start('hello'), await rig.start('wait')];
    for (let n = 0; n < 16; n++) await rig.steer(busy, 'faster');
    const refusals = [
      await rig.steer(idle, 'x'),
      await rig.steer(busy, 'x'),
      await rig.prompt(busy, 'x'),
      await rig.start('x', { folder: '/' }),
    ];
    rig.tole.fault(/prompt/, { status: 409, body: { error: 'interrupted turn' } });
    refusals.push(await rig.prompt(idle, 'x'));
    rig.tole.fault(
      /POST \/sessions$/,
      { status: 503, body: { error: 'all busy, at capacity' } },
      { times: 1 },
    );
    refusals.push(await rig.start('x'));
    rig.network.down.add(TOLE_URL);
    refusals.push(await rig.prompt(idle, 'x'));
    expect(refusals.map(({ code }) => code)).toEqual([
      'no_turn',
      'queue_full',
      'busy',
      'outside_workspace',
      'interrupted',
      'at_capacity',
      'unavailable',
    ]);
    expect((await rig.detail(idle)).turns).toHaveLength(1);
  });

  test('running prompts are capped, and a failure and a restart of tole are reported', async () => {
    const rig = await startSessionRig({ generation });
    const failed = await rig.start('fail');
    expect((await rig.detail(failed)).turns[0].status).toBe('failed');
    const sessions = [];
    for (let n = 0; n < 17; n++) sessions.push(await rig.start('wait'));
    expect(sessions.slice(-2).map(({ state, code }) => state ?? code)).toEqual(['running', 'at_capacity']);
    rig.tole.restart();
    await rig.advance(3_000);
    expect(await rig.detail(sessions[0])).toMatchObject({
      session: { state: 'ended' },
      turns: [{ status: 'failed' }],
    });
  });
});

test("on the relay's own machine, classic's answer to a resumed turn comes from its session file", async () => {
  const rig = await startSessionRig({ generation: 'classic' });
  rig.network.hosts.set('http://localhost:1', rig.tole.handle);
  await rig.restart({ tole: 'http://localhost:1' });
  const session = await rig.start('write a.txt hi');
  await rig.decide(rig.pendingOf(session), 'allow', { ms: 2_000 });
  await expect.poll(() => rig.session(session).latest).toBe('Wrote a.txt.');
});
