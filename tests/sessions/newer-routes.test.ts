import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { MINUTE } from '../support/rig.ts';
import { startSessionRig } from '../support/session-rig.ts';
import { tempDir } from '../support/temp.ts';

const CORE = ['start', 'prompt', 'cancel', 'usage'];

test.each([
  ['classic', {}, [...CORE, 'steer']],
  ['classic', { features: [] }, CORE],
  ['current', {}, [...CORE, 'plan', 'steer', 'transcript', 'past', 'resume', 'rename', 'missions']],
  [
    'current',
    { info: false, features: ['entries', 'missions'] },
    [...CORE, 'plan', 'transcript', 'missions'],
  ],
])('%s tole with %j offers only what it has', async (generation, toleOptions, capabilities) => {
  const rig = await startSessionRig({ generation, toleOptions });
  expect(rig.box().capabilities).toEqual(capabilities);
  await rig.advance(1_000);
  expect(rig.state().sessions).toEqual([]);
});

test('plan mode is refused where it would be silently ignored', async () => {
  const rig = await startSessionRig({ generation: 'classic' });
  expect(await rig.start('look around', { planMode: true })).toMatchObject({ code: 'unsupported' });
});

test('a mission that stops for an approval is resumed, so its write happens', async () => {
  const rig = await startSessionRig();
  const mission = await rig.mission('write plan.md hi', { maxSteps: 5 });
  await rig.advance(2_000);
  expect(await rig.detail(mission)).toMatchObject({
    session: { kind: 'mission', state: 'needs_you' },
    mission: {
      budget: { maxSteps: 5 },
      running: false,
      stopped: 'asked',
      report: { turns: 1, callsByRisk: { write: 0 } },
    },
  });
  expect(await rig.decide(rig.pendingOf(mission), 'allow', { ms: 2_000 })).toMatchObject({
    status: 'approved',
  });
  expect(existsSync(join(rig.tole.workspace, 'plan.md'))).toBe(true);
});

test('when its session cannot be resumed, the allow is kept back and the reason given', async () => {
  const rig = await startSessionRig();
  const mission = await rig.mission('write plan.md hi');
  await rig.advance(2_000);
  rig.tole.fault(/POST \/sessions$/, { status: 409, body: { error: 'another writer holds this session' } });
  expect((await rig.decide(rig.pendingOf(mission), 'allow')).message).toMatch(/not sent\. Another process/);
  expect(rig.tole.decisions).toEqual([]);
});

test('a mission is followed across a restart, cancelled, and never started twice', async () => {
  const rig = await startSessionRig();
  const phone = rig.subscriber();
  expect((await rig.mission('big', { maxSteps: 9_999 })).message).toContain('ceiling');
  const mission = await rig.mission('wait');
  expect(await rig.mission('another')).toMatchObject({ code: 'busy' });
  await rig.restart();
  await rig.settle(rig.relay.sessions.cancel(mission));
  await rig.advance(2_000);
  expect(phone.received).toMatchObject([{ title: 'Mission ended: wait', body: 'Cancelled' }]);
  expect(await rig.detail(mission)).toMatchObject({
    session: { state: 'ended' },
    mission: { stopped: 'cancelled' },
  });

  rig.tole.fault(/POST \/missions$/, 'drop-before', { times: 1 });
  rig.tole.requests.length = 0;
  for (const _try of [1, 2])
    expect(await rig.mission('hello', { requestId: 'lost-reply' })).toMatchObject({ code: 'unconfirmed' });
  expect(rig.tole.requests.filter(({ path }) => path === '/missions')).toHaveLength(1);
});

test('a mission gives its answer, or why it could not start', async () => {
  const rig = await startSessionRig();
  const [done, failed] = [await rig.mission('hello'), await rig.mission('cannot start')];
  await rig.advance(2_000);
  expect((await rig.detail(done)).mission).toMatchObject({
    answer: 'Done: hello',
    error: null,
    stopped: null,
  });
  expect((await rig.detail(failed)).mission).toMatchObject({
    outcome: 'Failed',
    error: 'no model is configured',
  });
});

test('a mission whose start reply was lost is found: at once, or when the box can be read again', async () => {
  const rig = await startSessionRig();
  rig.tole.fault(/POST \/missions$/, 'drop-after');
  expect(await rig.mission('hello')).toMatchObject({ kind: 'mission', title: 'hello' });

  rig.tole.fault(/GET \/missions\//, 'drop-before');
  expect(await rig.mission('wait', { maxSteps: 5 })).toMatchObject({ code: 'unconfirmed' });
  await rig.advance(MINUTE);
  rig.tole.clearFaults();
  await rig.advance(2_000);
  const found = rig.state().sessions.find(({ title }) => title === 'wait');
  expect(await rig.detail(found)).toMatchObject({ mission: { running: true, budget: { maxSteps: 5 } } });
});

test('a prompt settles a turn that a crash cut short, and goes on', async () => {
  const rig = await startSessionRig();
  const session = await rig.start('hello');
  rig.tole.fault(/prompt/, { status: 409, body: { error: 'interrupted turn' } }, { times: 1 });
  expect(await rig.prompt(session, 'again')).toMatchObject({ latest: 'Done: again' });
  expect(rig.tole.requests.filter(({ body }) => body?.resume === session.id)).toHaveLength(1);
});

test('a read-only token is named as the trouble, until its file holds a full one', async () => {
  const tokenFile = join(tempDir(), 'token');
  writeFileSync(tokenFile, 'reader');
  const rig = await startSessionRig({ tokenFile, toleOptions: { token: 'reader', readOnlyToken: 'reader' } });
  const advice = expect.stringContaining('--scope full');
  expect(rig.box()).toMatchObject({ status: 'unauthorized', problem: advice });
  expect((await rig.start('hello')).message).toEqual(advice);
  const asked = await rig.asked();
  await rig.decide(asked, 'allow', { ms: 1_000 });
  expect(rig.approval(asked.remoteId)).toMatchObject({ status: 'pending', reason: advice });

  rig.tole.restart({ token: 'writer' });
  writeFileSync(tokenFile, 'writer');
  await rig.advance(3_000);
  expect(rig.box()).toMatchObject({ status: 'online', problem: null });
});

test('the transcript of an allowed call does not say that it was denied', async () => {
  const rig = await startSessionRig();
  const session = await rig.start('write a.txt hi');
  await rig.decide(rig.pendingOf(session), 'allow', { ms: 2_000 });
  expect((await rig.transcript(session)).map(({ type }) => type)).toEqual([
    ...['user', 'wait', 'ask', 'end'],
    ...['resume', 'answer', 'call', 'result', 'assistant', 'end'],
  ]);
});

test('the transcript is paged, followed live, and copied during a turn only while someone watches', async () => {
  const rig = await startSessionRig();
  const reads = () => rig.tole.requests.filter(({ path }) => path.includes('/entries')).length;
  const session = { boxId: 'tole', id: rig.tole.addSession({ busy: true }) };
  rig.tole.addEntries(session.id, 600);
  await rig.advance(5_000);
  const atStart = reads();
  await rig.advance(5_000);
  expect(reads()).toBe(atStart);

  const page = (after) =>
    rig.relay.sessions.transcript(session, { after }, 20_000, new AbortController().signal);
  const entries = await rig.transcript(session);
  expect(entries).toHaveLength(601);
  const waiting = page(entries.at(-1).seq);
  await rig.advance(3_000);
  rig.tole.release();
  expect((await rig.settle(waiting)).entries[0]).toMatchObject({ type: 'assistant', text: 'Done: wait' });
  await rig.advance(1_000);
  const before = reads();
  await rig.advance(MINUTE);
  expect(reads()).toBe(before);
});

test('a past session is listed, resumed and renamed, and others get their names from the box', async () => {
  const rig = await startSessionRig();
  const session = await rig.start('hello');
  rig.tole.restart();
  const stranger = { id: rig.tole.addSession({ name: 'Nightly' }) };
  await rig.advance(6_000);
  expect(rig.session(stranger)).toMatchObject({ title: 'Nightly', folder: rig.tole.workspace });
  expect(rig.session(session)).toMatchObject({ state: 'ended', actions: ['resume'] });
  const { api } = rig.pair();
  expect((await api('GET', '/api/boxes/tole/past-sessions')).body.sessions).toContainEqual(
    expect.objectContaining({ title: 'hello', live: false }),
  );
  await api('POST', `/api/boxes/tole/sessions/${session.id}/resume`);
  await api('POST', `/api/boxes/tole/sessions/${session.id}/rename`, { name: ' Greeting ' });
  await rig.advance(6_000);
  expect(rig.session(session)).toMatchObject({ state: 'idle', title: 'Greeting' });
});

test.each([1_000, 2_000, 3_000])(
  'a rename %i ms after a session appears outlasts its old name',
  async (wait) => {
    const rig = await startSessionRig();
    await rig.advance(1_000);
    const id = rig.tole.addSession({ name: 'Old work' });
    await rig.advance(wait);
    await rig.pair().api('POST', `/api/boxes/tole/sessions/${id}/rename`, { name: 'New work' });
    await rig.advance(6_000);
    expect(rig.session({ id })).toMatchObject({ title: 'New work', folder: rig.tole.workspace });
  },
);
