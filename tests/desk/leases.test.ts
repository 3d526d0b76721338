import { expect, test } from 'vitest';
import { MINUTE } from '../support/rig.ts';
import { startAgent } from './agent-rig.ts';

const lease = { leaseSeconds: 20, waitSeconds: 0 };
const question = { question: 'Deploy?', key: 'q', ...lease };
const order = { key: 'k', args: 1, attempt: 'run-1', ...lease };
const oneOff = { ...order, task: 'spend:0123456789abcdef' };
const PAST_LEASE_MS = 21_000;

test('the cards of callers that died are withdrawn, and those with no lease stay', async () => {
  const { rig, call, spend, pending } = await startAgent();
  await call('ask', question);
  await spend(5_000, order);
  await call('ask', { question: 'Keep me?', waitSeconds: 0 });
  await spend(6_000);
  await rig.advance(20_000);
  expect(pending()).toHaveLength(4);
  await rig.advance(1_000);
  expect(pending().map(({ title }) => title)).toEqual(['Keep me?', 'Spend $60.00']);
  expect([(await call('ask', question)).status, (await spend(5_000, order)).status]).toEqual([
    'withdrawn',
    'withdrawn',
  ]);
  expect(rig.state().sessions[0].state).toBe('needs_you');
});

test('repeating a request renews its lease, and writes nothing', async () => {
  const { rig, call, spend, pending, money } = await startAgent();
  const repeat = () =>
    Promise.all([call('ask', question), spend(5_000, order), spend(100, { ...order, key: 'runs' })]);
  const writes = () => rig.relay.store.get('SELECT total_changes() AS count').count;
  await repeat();
  await rig.advance();
  const before = writes();
  for (let round = 0; round < 6; round++) {
    await rig.advance(15_000);
    await repeat();
  }
  expect([pending().length, money().reservedCents, writes()]).toEqual([2, 100, before]);
});

test('a request that is held open is alive, and its term starts when it hangs up', async () => {
  const { rig, pending } = await startAgent();
  const api = rig.relay.desk.apiFor();
  const hangUp = new AbortController();
  api.awaitAnswer(api.ask(question), 150_000, hangUp.signal);
  api.spend({ ...order, task: 't', tool: 'buy', cents: 1 }, 150_000, hangUp.signal);
  await rig.advance(100_000);
  hangUp.abort();
  await rig.advance(20_000);
  expect(pending()).toHaveLength(2);
  await rig.advance(1_000);
  expect(pending()).toEqual([]);
});

test.each(['restarted', 'frozen'])('a relay that was %s gives each lease a fresh term', async (how) => {
  const { rig, call, spend, pending } = await startAgent();
  await call('ask', question);
  await spend(5_000, order);
  await rig.advance(19_000);
  rig.clock.skip(10 * MINUTE);
  if (how === 'restarted') await rig.restart();
  await rig.advance(19_000);
  expect(pending()).toHaveLength(2);
  await rig.advance(2_000);
  expect(pending()).toEqual([]);
});

test('a question that anyone asked with no lease outlives a leased caller', async () => {
  const { rig, call, pending } = await startAgent();
  for (const [key, terms] of [
    ['a', [20, undefined]],
    ['b', [undefined, 20]],
  ])
    for (const leaseSeconds of terms) await call('ask', { ...question, key, leaseSeconds });
  await rig.advance(MINUTE);
  expect(pending()).toHaveLength(2);
});

test('an allow given after the caller died frees its money when the lease ends', async () => {
  const { rig, spend, pending, money } = await startAgent();
  await spend(5_000, order);
  await rig.decide(pending()[0], 'allow');
  expect(money().reservedCents).toBe(5_000);
  await rig.advance(PAST_LEASE_MS);
  expect(money()).toMatchObject({ reservedCents: 0, unsettledCents: 0 });
  expect((await spend(5_000, order)).status).toBe('withdrawn');
});

test('a running call becomes unsettled, whoever else asks about it, and its caller can still settle', async () => {
  const { rig, call, spend, money } = await startAgent();
  const { callId } = await spend(600, oneOff);
  await rig.advance(15_000);
  expect((await spend(600, { ...oneOff, attempt: 'run-2' })).status).toBe('taken');
  await rig.advance(6_000);
  expect(money()).toMatchObject({ reservedCents: 0, unsettledCents: 600 });
  expect(rig.state().sessions[0].state).toBe('ended');
  await call('settle', { callId, cents: 600, exitCode: 0 });
  expect((await call('tasks/end', { task: oneOff.task })).task).toMatchObject({
    state: 'done',
    spentCents: 600,
  });
});

test('a bare spend that was only suspended carries on in its task, unless someone has ended that', async () => {
  const { rig, call, spend } = await startAgent();
  await spend(5_000, oneOff);
  await rig.advance(PAST_LEASE_MS);
  for (const _round of [1, 2]) {
    expect(rig.state().sessions[0].state).toBe('ended');
    expect((await spend(100, { ...oneOff, key: 'afresh' })).status).toBe('granted');
    expect(rig.state().sessions[0].state).toBe('running');
    await rig.advance(PAST_LEASE_MS);
  }
  await call('tasks/end', { task: oneOff.task, state: 'failed' });
  expect(await spend(100, { ...oneOff, key: 'late' })).toMatchObject({ code: 'conflict' });
});

test.each([
  ['waiting', 'failed'],
  ['deny', 'failed'],
  ['allow', 'failed'],
  ['settled', 'done'],
])(
  'the task of a bare spend whose caller died (%s) ends as %s, even across a restart',
  async (stage, state) => {
    const { rig, call, spend, pending } = await startAgent();
    const { callId } = await spend(stage === 'settled' ? 100 : 5_000, oneOff);
    if (stage === 'settled') await call('settle', { callId, cents: 100, exitCode: 0 });
    else if (stage !== 'waiting') await rig.decide(pending()[0], stage);
    await rig.restart();
    await rig.advance(PAST_LEASE_MS);
    expect((await rig.terminal('GET', '/agent/tasks')).tasks).toMatchObject([{ state, reservedCents: 0 }]);
  },
);
