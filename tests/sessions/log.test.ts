import { expect, test } from 'vitest';
import { limits } from '#protocol/limits.ts';
import { Once } from '../../server-push-relay/sessions/once.ts';
import { addScriptedAgent, startAcpRig } from '../support/acp/rig.ts';
import { MINUTE, TOLE_URL } from '../support/rig.ts';
import { startSessionRig } from '../support/session-rig.ts';

const linesOf = (entries) => entries.map(({ type, text, status }) => `${type}: ${status ?? text}`);
const setFull = (rig, isFull) => rig.relay.store.run(`PRAGMA query_only = ${isFull}`);
const held = (rig) => rig.until(() => rig.agent.held.size > 0);

test('a cancelled turn ends as cancelled in its place, with no answer, whatever follows', async () => {
  const rig = await startAcpRig();
  const session = await rig.start('say Half then wait');
  await held(rig);
  await rig.cancel(session);
  await rig.ended(session);
  await rig.prompt(session, 'again');
  await rig.ended(session, 2);
  await rig.restart();
  expect(linesOf(await rig.transcript(session))).toEqual([
    ...['user: say Half then wait', 'assistant: Half', 'end: cancelled'],
    ...['user: again', 'assistant: Done: again', 'end: answered'],
  ]);
  expect(await rig.turns(session)).toMatchObject([
    { status: 'cancelled', answer: null },
    { status: 'answered', answer: 'Done: again' },
  ]);
});

test.each(['classic', 'current'])(
  'on %s tole a steered answer follows its steering, said once',
  async (generation) => {
    const rig = await startSessionRig({ generation });
    const session = await rig.start('wait');
    await rig.steer(session, 'be brief', { urgent: true });
    rig.tole.release();
    await rig.advance(3_000);
    const entries = (await rig.transcript(session)).filter(({ type }) => type !== 'error' && type !== 'fate');
    expect(linesOf(entries)).toEqual([
      'user: wait',
      'steer: be brief',
      'assistant: Done: be brief',
      'end: answered',
    ]);
    expect(await rig.turns(session)).toMatchObject([
      { status: 'answered' },
      { kind: 'steer', status: 'read' },
    ]);
  },
);

test('a box that is added again has its conversation once, in a log of another name', async () => {
  const rig = await startAcpRig();
  const session = await rig.start('hello');
  await rig.ended(session);
  const { logId } = await rig.page(session);
  rig.relay.catalog.remove(rig.boxId);
  await addScriptedAgent(rig, 'claude', {
    sessions: rig.agent.sessions,
    request: { workspace: rig.workspace },
  });
  await rig.resume(session);
  await rig.restart();
  await rig.resume(session);
  expect(await rig.lines(session)).toEqual(['user: hello', 'assistant: Done: hello']);
  expect((await rig.page(session)).logId).not.toBe(logId);
});

test('a turn whose tokens a restart lost is said to be left out of the totals', async () => {
  const rig = await startAcpRig();
  const session = await rig.start('hello');
  await rig.ended(session);
  expect((await rig.detail(session)).usage.turnsLeftOut).toBeUndefined();
  await rig.prompt(session, 'wait');
  await held(rig);
  await rig.restart();
  await rig.prompt(session, 'again');
  await rig.ended(session, 3);
  expect((await rig.detail(session)).usage).toMatchObject({
    ...{ promptTokens: 2_000, turnsLeftOut: 1 },
    turns: [{ inputTokens: 1_000 }, { inputTokens: null, costUsd: null }, { inputTokens: 1_000 }],
  });
});

test('an answer that comes while the disk is full is kept until there is room, and the box says so', async () => {
  const rig = await startAcpRig();
  const session = await rig.start('wait then last words');
  await held(rig);
  setFull(rig, true);
  rig.agent.release();
  await rig.until(() => rig.health().problem?.includes('cannot write to its database'));
  await rig.advance(MINUTE);
  setFull(rig, false);
  await rig.advance(1_000);
  expect(await rig.ended(session)).toMatchObject({ status: 'answered', answer: 'Done: last words' });
  expect([await rig.lines(session), rig.health().status]).toEqual([
    ['user: wait then last words', 'assistant: Done: last words'],
    'online',
  ]);
});

test.each([
  ['allow', { outcome: 'Finished after an approval', answer: 'Wrote plan.md.' }],
  ['deny', { outcome: 'Stopped at a request that was denied' }],
])('after an %s, a mission no longer says that it stopped to ask', async (decision, mission) => {
  const rig = await startSessionRig();
  const session = await rig.mission('write plan.md hi');
  await rig.advance(2_000);
  expect((await rig.detail(session)).mission.stopped).toBe('asked');
  await rig.decide(rig.pendingOf(session), decision, { ms: 5_000 });
  expect((await rig.detail(session)).mission).toMatchObject({ ...mission, stopped: null });
});

test.each(['classic', 'current'])('a session that %s tole has ended is still read', async (generation) => {
  const rig = await startSessionRig({ generation });
  const session = await rig.start('hello');
  rig.tole.restart();
  await rig.advance(6_000);
  rig.network.down.add(TOLE_URL);
  expect(rig.session(session).state).toBe('ended');
  expect(linesOf(await rig.transcript(session))).toEqual([
    'user: hello',
    'assistant: Done: hello',
    'end: answered',
  ]);
});

test('an answer is in the log once when tole’s record could not be read at its end', async () => {
  const rig = await startSessionRig();
  const lift = rig.tole.fault(/entries/, 'drop-before');
  const session = await rig.start('hello');
  await rig.advance(2_000);
  lift();
  await rig.restart();
  await rig.advance(2_000);
  expect(linesOf(await rig.transcript(session))).toEqual([
    'user: hello',
    'assistant: Done: hello',
    'end: answered',
  ]);
});

test('a log is read from its end, and then backwards', async () => {
  const rig = await startSessionRig();
  const id = rig.tole.addSession();
  rig.tole.addEntries(id, 250);
  await rig.advance(3_000);
  const { api } = rig.pair();
  const page = async (query) => (await api('GET', `/api/boxes/tole/sessions/${id}/transcript?${query}`)).body;
  const all = await rig.transcript({ boxId: 'tole', id });
  const last = await page('last=100&wait=30');
  expect(last).toMatchObject({
    entries: all.slice(-100),
    hasEarlier: true,
    hasMore: false,
    nextAfter: all.at(-1).seq,
  });
  const first = await page(`last=200&before=${last.entries[0].seq}`);
  expect(first).toMatchObject({ entries: all.slice(0, -100), hasEarlier: false, hasMore: true });
});

test('the open turns are those that are not over, and the last five', async () => {
  const rig = await startAcpRig();
  const session = await rig.start('wait');
  await held(rig);
  for (let count = 0; count < 7; count++) await rig.prompt(session, `later ${count}`);
  rig.relay.sessions.turns.takeBack(session, (await rig.turns(session)).at(-1).id);
  const open = async () =>
    (await rig.relay.sessions.detail(session, 'open')).turns.map(({ status }) => status);
  expect(await open()).toEqual(['running', ...Array(6).fill('waiting')]);
  rig.agent.release();
  await rig.ended(session, 7);
  expect(await open()).toEqual(Array(5).fill('answered'));
});

test('prompts that waited behind one that could not be sent are refused, and the next goes', async () => {
  const rig = await startAcpRig();
  const session = await rig.start('hello');
  await rig.ended(session);
  await rig.restart();
  rig.agent.fault = 'crashes';
  const send = (text) =>
    rig.relay.sessions
      .prompt(session, { requestId: `request-${text}`, text }, 'Pixel')
      .catch((error) => error);
  const [first] = await rig.settle(Promise.all([send('first'), send('second')]));
  expect(first.message).toContain('exited with code 3');
  expect((await rig.turns(session)).at(-1)).toMatchObject({ text: 'second', status: 'refused' });

  rig.agent.fault = undefined;
  await rig.prompt(session, 'third');
  await rig.until(async () => (await rig.turns(session)).at(-1).answer === 'Done: third');
});

test('a prompt that the box took is not called a failure when the disk fills just then', async () => {
  const rig = await startSessionRig();
  const once = new Once(rig.relay.store, rig.relay.world);
  let runs = 0;
  const send = () =>
    once.run('request-1', 'hello', async () => {
      setFull(rig, true);
      return ++runs;
    });
  expect(await send()).toBe(1);
  setFull(rig, false);
  await expect(send()).rejects.toMatchObject({ code: 'unconfirmed' });
  expect(runs).toBe(1);
});

test.each([100, 2_000])(
  'a secret where a long message is split is masked whole, with %i words after it',
  async (words) => {
    const rig = await startAcpRig();
    const session = await rig.start('wait');
    await held(rig);
    const box = rig.relay.boxes.require(rig.boxId);
    const before = 'a '.repeat(limits.entryChars / 2 - 8);
    const message = `${before}API_KEY=hunter2x9q8w7e6r5 ${'b '.repeat(words)}`;
    for (const text of [before, ...message.slice(before.length).match(/.{1,5}/g)])
      box.emit('turn', { sessionId: session.id, text });
    box.emit('turn', { sessionId: session.id, endOfMessage: true });
    const said = (await rig.page(session)).entries.filter(({ type }) => type === 'assistant');
    expect(said).toHaveLength(2);
    expect(
      said
        .map(({ text }) => text)
        .join('')
        .slice(before.length, before.length + 18),
    ).toBe('API_KEY=‹secret› b');
  },
);
