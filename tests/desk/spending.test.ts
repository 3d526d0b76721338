import { expect, test } from 'vitest';
import { withPasskey } from '../support/authenticator.ts';
import { apiClient } from '../support/relay-process.ts';
import { MINUTE } from '../support/rig.ts';
import { startAgent } from './agent-rig.ts';

test('of six $3 spends at once under a $10 budget, three are granted and three ask', async () => {
  const { spend, pending, money } = await startAgent();
  const replies = await Promise.all([1, 2, 3, 4, 5, 6].map(() => spend(300)));
  expect(replies.map(({ status }) => status).sort()).toEqual([
    'granted',
    'granted',
    'granted',
    'pending',
    'pending',
    'pending',
  ]);
  expect(pending().map(({ spend }) => spend.why)).toEqual([['budget'], ['budget'], ['budget']]);
  expect(money()).toEqual({ budgetCents: 1000, spentCents: 0, reservedCents: 900, unsettledCents: 0 });
  expect([(await spend(100)).status, (await spend(1)).status, (await spend(0)).status]).toEqual([
    'granted',
    'pending',
    'granted',
  ]);
});

test('$150 under a $500 budget asks; repeating the call makes one approval, one grant and one charge', async () => {
  const { rig, spend, call, pending, money } = await startAgent(1_000_000);
  const phone = rig.subscriber();
  const same = (args) => spend(15_000, { budgetCents: 50_000, payee: 'Printers', args });
  expect([(await same({ a: 1, b: 2 })).pending, (await same({ b: 2, a: 1 })).pending]).toEqual([true, true]);
  expect(pending()).toMatchObject([
    { title: 'Spend $150.00 to Printers', spend: { cents: 15_000, why: ['threshold'] } },
  ]);
  await rig.decide(pending()[0], 'allow');
  expect(phone.received[0].data.actions[0].title).toBe('Approve $150.00');
  await rig.restart();
  const [first, second] = [await same({ a: 1, b: 2 }), await same({ a: 1, b: 2 })];
  expect([first.granted, second.status]).toEqual([true, 'taken']);
  for (const _try of [1, 2]) await call('settle', { callId: first.callId, cents: 14_000 });
  expect(await call('settle', { callId: first.callId, cents: 1 })).toMatchObject({ code: 'conflict' });
  expect(money()).toMatchObject({ budgetCents: 50_000, spentCents: 14_000, reservedCents: 0 });
  expect((await same({ a: 1, b: 2 })).status).toBe('settled');
});

test('a request is held for 150 s and then told to call again; an answer ends the hold', async () => {
  const { rig, pending } = await startAgent();
  const hold = () =>
    rig.terminal('POST', '/agent/spend', { task: 't', tool: 'buy', cents: 1, waitSeconds: 999 });
  const first = hold();
  await expect.poll(pending).toHaveLength(1);
  await rig.advance(150_000);
  expect(await first).toMatchObject({ pending: true });
  const second = hold();
  await rig.decide(pending()[0], 'deny');
  expect(await second).toMatchObject({ status: 'denied', answeredBy: 'Pixel' });
  expect(rig.state().sessions[0]).toMatchObject({
    state: 'running',
    money: { budgetCents: 0, spentCents: 0, reservedCents: 0 },
  });
});

test('an allow covers one call, a budget cannot be raised, and model cost counts but never asks', async () => {
  const { rig, spend, call, pending } = await startAgent();
  for (const _try of [1, 2]) await call('cost', { task: 't', budgetCents: 1000, cents: 1200, key: 'step-1' });
  expect(pending()).toEqual([]);
  await spend(100);
  await rig.decide(pending()[0], 'allow');
  expect((await spend(100)).status).toBe('pending');
  expect(await spend(100, { budgetCents: 1001 })).toMatchObject({
    code: 'conflict',
    message: expect.stringContaining('$10.00'),
  });
  expect((await call('tasks', { task: 't' })).task).toMatchObject({
    state: 'waiting',
    spentCents: 1200,
    reservedCents: 100,
  });
});

test("new tasks do not get round an agent's daily ceiling, which starts again each UTC day", async () => {
  const { rig, spend, pending } = await startAgent();
  const inNewTask = async (task, cents) => (await spend(cents, { task, budgetCents: 99_999 })).status;
  expect([await inNewTask('a', 6_000), await inNewTask('b', 4_000), await inNewTask('c', 1)]).toEqual([
    'granted',
    'granted',
    'pending',
  ]);
  expect(pending()[0].spend.why).toEqual(['daily_limit']);
  rig.clock.skip(12 * 60 * MINUTE);
  expect(await inNewTask('d', 1)).toBe('granted');
});

test('the terminal has a daily ceiling of its own, which is kept and cannot be revoked', async () => {
  const { rig, spend, pending } = await startAgent();
  const fromTerminal = async (task, cents) => {
    const request = { task, budgetCents: cents, tool: 'buy', cents, waitSeconds: 0 };
    return (await rig.terminal('POST', '/agent/spend', request)).status;
  };
  expect(await fromTerminal('a', 9_900)).toBe('granted');
  expect([await fromTerminal('b', 9_900), await fromTerminal('c', 100)]).toEqual(['pending', 'granted']);
  expect(pending().map(({ spend }) => spend.why)).toEqual([['daily_limit']]);
  expect((await spend(100)).status).toBe('granted');

  await rig.terminal('PATCH', '/api/agents/terminal', { dailyCeilingCents: 500 });
  expect(() => rig.relay.agents.revoke('terminal')).toThrow('cannot be revoked');
  await rig.restart();
  expect(await rig.terminal('GET', '/api/agents')).toMatchObject({
    agents: [{ name: 'Shopper' }],
    terminal: { dailyCeilingCents: 500, unaskedTodayCents: 10_000 },
  });
  rig.clock.skip(24 * 60 * MINUTE);
  expect([await fromTerminal('d', 501), await fromTerminal('e', 500)]).toEqual(['pending', 'granted']);
});

test('a caller that dies leaves its money unsettled, still counted, even after its task ends', async () => {
  const { rig, spend, call, money } = await startAgent();
  const { callId } = await spend(900);
  await rig.advance(MINUTE + 1_000);
  expect(money()).toMatchObject({ reservedCents: 0, unsettledCents: 900 });
  expect((await spend(200)).status).toBe('pending');
  await call('release', { callId });
  expect((await call('tasks/end', { task: 't' })).task).toMatchObject({
    unsettledCents: 900,
    unsettledCalls: [{ callId }],
  });
  await rig.terminal('POST', '/agent/settle', { callId, cents: 850 });
  expect(money()).toMatchObject({ spentCents: 850, unsettledCents: 0 });
});

test('ending a task withdraws its approvals and their notifications, and takes no new calls', async () => {
  const { rig, spend, call } = await startAgent();
  const phone = rig.subscriber();
  await spend(5_000, { key: 'big' });
  await call('ask', { task: 't', question: 'Sure?', waitSeconds: 0 });
  await call('ask', { task: 'other', question: 'Sure?', waitSeconds: 0 });
  await rig.advance();
  await call('tasks/end', { task: 't', state: 'failed' });
  await rig.advance();
  expect(rig.state().approvals.map(({ status }) => status)).toEqual(['withdrawn', 'withdrawn', 'pending']);
  expect(phone.received.slice(3).map(({ title }) => title)).toEqual(['Withdrawn', 'Withdrawn']);
  expect(await spend(1)).toMatchObject({ code: 'conflict' });
});

test("agents cannot see or touch each other's calls, and a revoked one's questions are withdrawn", async () => {
  const { rig, agent, spend, pending } = await startAgent();
  const { callId } = await spend(100);
  await spend(5_000);
  const other = apiClient(rig.url, rig.relay.agents.add('Other').token);
  expect((await other('POST', '/agent/settle', { callId, cents: 0 })).status).toBe(404);
  expect((await other('GET', '/agent/tasks')).body.tasks).toEqual([]);
  rig.relay.agents.revoke(agent.id);
  expect(pending()).toEqual([]);
  expect(await spend(1)).toMatchObject({ code: 'unauthorized' });
});

test('behind the gate, a large spend and any raised limit need a passkey, and a lowered one does not', async () => {
  const { rig, agent, spend, pending } = await startAgent();
  const owner = await withPasskey(rig, rig.pair());
  await owner.api('PUT', '/api/gate', { policy: 'risky' });
  await spend(10_000);
  await spend(10_001);
  expect(pending().map(({ needsPasskey }) => needsPasskey)).toEqual([false, true]);
  for (const [path, name] of [
    ['/api/boxes/desk/spending', 'approvalThresholdCents'],
    ['/api/boxes/desk/spending', 'defaultBudgetCents'],
    [`/api/agents/${agent.id}`, 'dailyCeilingCents'],
    ['/api/agents/terminal', 'dailyCeilingCents'],
  ]) {
    expect((await owner.api('PATCH', path, { [name]: 20_000 })).status).toBe(403);
    expect((await owner.confirmed('PATCH', path, { [name]: 20_000 })).status).toBe(200);
    expect((await owner.api('PATCH', path, { [name]: 500 })).status).toBe(200);
  }
  expect(pending().map(({ needsPasskey }) => needsPasskey)).toEqual([true, true]);
});
