import { expect, test } from 'vitest';
import { startGurtosRig } from '../support/gurtos/rig.ts';
import { MINUTE } from '../support/rig.ts';

const order = { cents: 420, payee: 'Acme Glass', purpose: 'beakers' };

test('a spend waits without a deadline, and an allow is credited to the Nod device', async () => {
  const { rig, gurtos, seen, session, asksPushed } = await startGurtosRig();
  const task = gurtos.addTask({ budgetCents: 200 });
  const asked = gurtos.spend(task, order);
  const approval = await seen(asked, 30 * MINUTE);
  expect(approval).toMatchObject({
    ...{ title: 'Spend $4.20 to Acme Glass', subject: asked.question, status: 'pending', expiresAt: null },
    spend: { ...order, why: ['budget'] },
  });
  expect(asksPushed()).toHaveLength(1);
  await rig.decide(approval, 'allow');
  expect(await seen(asked, MINUTE)).toMatchObject({ status: 'approved', answeredBy: 'Pixel' });
  expect(session(task).money).toEqual({
    budgetCents: 200,
    spentCents: 420,
    reservedCents: null,
    unsettledCents: null,
  });
});

test('each kind of ask is told apart by its id, not by its words', async () => {
  const { gurtos, seen } = await startGurtosRig();
  const task = gurtos.addTask({ budgetCents: 5000 });
  const daily = { app: 'Shop', spentCents: 90, limitCents: 100 };
  const imitation = { key: 'task.x.budget.y', costCents: 50, question: 'Pay? Budget $1.00, spent $0.00.' };
  expect((await seen(gurtos.spend(task, { cents: 501 }))).spend.why).toEqual(['threshold']);
  expect((await seen(gurtos.spend(task, { cents: 11, daily }))).spend.why).toEqual(['daily_limit']);
  expect((await seen(gurtos.ask(task, imitation))).spend.why).toEqual(['claimed']);
  expect(await seen(gurtos.ask(task, { command: 'make' }))).toMatchObject({
    risks: ['runs_program'],
    omitted: null,
  });
  expect((await seen(gurtos.ask(task, { command: 'x'.repeat(900) }))).omitted).toContain('may go on');
  expect((await seen(gurtos.ask(task, { key: 'tool.c1.ask.00ff00ff' }))).risks).toEqual(['unknown']);
  expect((await seen(gurtos.ask(task, { key: 'other' }))).risks).toEqual(['unknown']);
  expect((await seen(gurtos.ask(task))).risks).toEqual([]);
});

test.each([
  ['allow', 'approved'],
  ['deny', 'denied'],
])('%s reaches an awkward id once, even when the reply is lost', async (verdict, status) => {
  const { rig, gurtos, seen } = await startGurtosRig();
  const asked = gurtos.ask(gurtos.addTask(), { key: 'task.a/b c?d#e%f' });
  gurtos.fault(/^POST .*approvals/, 'lose-reply');
  expect(await rig.decide(await seen(asked), verdict, { ms: 1_000 })).toMatchObject({
    status,
    answeredBy: 'Pixel',
  });
  expect(asked.state).toBe(status);
  expect(gurtos.requests.filter(({ path }) => path.startsWith('/api/approvals/'))).toHaveLength(1);
});

test.each([true, false])(
  'an answer there (%s) just before ours wins, under its own name',
  async (approved) => {
    const { rig, gurtos, seen } = await startGurtosRig();
    const asked = gurtos.ask(gurtos.addTask());
    rig.network.hosts.set(gurtos.url, (request) => {
      if (request.method === 'POST') gurtos.answerThere(asked, approved, 'portal');
      return gurtos.handle(request);
    });
    await rig.decide(await seen(asked), 'allow');
    expect(await seen(asked)).toMatchObject({
      status: asked.state,
      answeredBy: 'portal',
      answeredVia: 'box',
    });
  },
);

test.each(['done', 'failed', 'undone'])(
  'a task that is %s withdraws its asks, heard or not',
  async (state) => {
    const { rig, gurtos, seen } = await startGurtosRig();
    const task = gurtos.addTask();
    const [heard, answered] = [gurtos.ask(task), gurtos.ask(task)];
    const approval = await seen(answered);
    gurtos.goSilent();
    gurtos.finish(task, { state });
    expect(await rig.decide(approval, 'allow')).toMatchObject({ code: 'too_late' });
    expect(await seen(heard, MINUTE)).toMatchObject({ status: 'withdrawn', answeredBy: null });
  },
);

test('a device named "undo" denies like any other', async () => {
  const { gurtos, seen } = await startGurtosRig();
  const asked = gurtos.ask(gurtos.addTask());
  await seen(asked);
  gurtos.answerThere(asked, false, 'undo');
  expect(await seen(asked)).toMatchObject({ status: 'denied', answeredBy: 'undo' });
});

test('an answer that policy refuses is pending again, with the reason', async () => {
  const { rig, gurtos, seen } = await startGurtosRig();
  const asked = gurtos.ask(gurtos.addTask());
  gurtos.fault(/^POST .*approvals/, 403);
  await rig.decide(await seen(asked), 'allow');
  expect(await seen(asked)).toMatchObject({ status: 'pending', reason: expect.stringContaining('policy') });
});

test('an unreadable event or approval is neither missed nor in the way', async () => {
  const { rig, gurtos, seen, box } = await startGurtosRig();
  const task = gurtos.addTask();
  const garbled = gurtos.ask(task, { garble: (line) => line.slice(0, 30) });
  const odd = gurtos.ask(task, { costCents: 'plenty' });
  gurtos.ask(task, { id: 7 });
  const plain = gurtos.ask(task);
  expect((await seen(garbled)).subject).toBe(garbled.question);
  expect(await seen(odd)).toMatchObject({
    subject: null,
    risks: ['unknown'],
    detail: expect.stringContaining('plenty'),
  });
  expect(rig.state().approvals).toHaveLength(4);
  expect((await rig.decide(await seen(plain), 'allow')).status).toBe('approved');
  expect((await rig.decide(await seen(odd), 'deny')).status).toBe('denied');
  expect(box().status).toBe('online');
});

test.each([
  ['a gateway gave up on', () => ({ status: 504, body: {} })],
  ['got no reply', () => new Promise(() => {})],
])('nobody is asked again while an allow that %s could still arrive', async (_case, firstReply) => {
  const { rig, gurtos, seen } = await startGurtosRig();
  const asked = gurtos.spend(gurtos.addTask({ budgetCents: 200 }), order);
  const approval = await seen(asked);
  let posts = 0;
  rig.network.hosts.set(gurtos.url, (request) => {
    if (request.method !== 'POST') return gurtos.handle(request);
    if (posts++ > 0) return { status: 403, body: { error: 'not now' } };
    rig.clock.after(14_000, () => gurtos.handle(request));
    return firstReply();
  });

  await rig.decide(approval, 'allow', { ms: 13_000 });
  expect(rig.approval(asked.id).status).toBe('sending');
  expect(await seen(asked, MINUTE)).toMatchObject({ status: 'approved', answeredBy: 'Pixel' });
  expect(posts).toBe(1);
});
