import { expect, test } from 'vitest';
import { withPasskey } from '../support/authenticator.ts';
import { MINUTE } from '../support/rig.ts';
import { startAgent } from './agent-rig.ts';

async function startOwner() {
  const scene = await startAgent();
  const { rig } = scene;
  return {
    ...scene,
    owner: rig.pair(),
    path: (end = '') => `/api/boxes/desk/sessions/${rig.state().sessions[0].id}${end}`,
    setDefault: (defaultBudgetCents) =>
      rig.terminal('PATCH', '/api/boxes/desk/spending', { defaultBudgetCents }),
  };
}

test('a task that named no budget follows the default until it ends, and one that named it does not', async () => {
  const { rig, spend, call, setDefault } = await startOwner();
  const budgets = () => rig.state().sessions.map(({ money }) => money.budgetCents);
  const unnamed = async (cents) => (await spend(cents, { budgetCents: undefined })).status;
  await setDefault(1000);
  expect(await unnamed(100)).toBe('granted');
  await spend(100, { task: 'named' });
  await setDefault(0);
  expect([budgets(), await unnamed(400)]).toEqual([[0, 1000], 'pending']);
  await setDefault(2000);
  expect(await unnamed(1500)).toBe('granted');
  await call('tasks/end', { task: 't' });
  await setDefault(0);
  expect((await call('tasks', { task: 't' })).task.budgetCents).toBe(2000);
});

test('spellings of a name share one budget and one set of keys', async () => {
  const { rig, spend, call } = await startAgent();
  const statuses = [];
  for (const task of ['café toner', 'Café  Toner', 'CAFE\u0301TONER'])
    statuses.push((await spend(800, { task })).status);
  expect(statuses).toEqual(['granted', 'pending', 'pending']);
  expect((await spend(800, { task: 'CAFÉ TONER', args: 1 })).status).toBe('taken');
  await call('tasks/end', { task: 'CAFÉ toner' });
  expect((await rig.terminal('GET', '/agent/tasks')).tasks).toMatchObject([
    { name: 'café toner', state: 'done' },
  ]);
});

test('lowering a budget leaves other spends waiting, and no caller can raise it again', async () => {
  const { rig, spend, pending, money } = await startAgent();
  const waiting = () => spend(2_000, { args: 'waiting' });
  await waiting();
  await spend(100, { budgetCents: 500 });
  expect((await waiting()).status).toBe('pending');
  await rig.decide(pending()[0], 'allow');
  expect([(await waiting()).status, money().budgetCents]).toEqual(['granted', 500]);
  expect(await spend(100)).toMatchObject({ code: 'conflict', message: expect.stringContaining('$5.00') });
});

test("a caller's original budget neither fails nor undoes an owner's change, and a new one can lower it", async () => {
  const { spend, money, owner, path } = await startOwner();
  await spend(100);
  await owner.api('PUT', path('/task-budget'), { budgetCents: 3000 });
  expect([(await spend(2_000)).status, money().budgetCents]).toEqual(['granted', 3000]);
  await owner.api('PUT', path('/task-budget'), { budgetCents: 200 });
  expect([(await spend(100)).status, money().budgetCents]).toEqual(['pending', 200]);
  await spend(100, { budgetCents: 150 });
  expect(await spend(100, { budgetCents: 151 })).toMatchObject({ code: 'conflict' });
  expect([(await spend(100)).status, money().budgetCents]).toEqual(['pending', 150]);
});

test('whatever frees money to be spent unasked needs the passkey, and nothing else does', async () => {
  const { rig, spend, money, owner, path } = await startOwner();
  const [first, second] = [await spend(400), await spend(300)];
  await withPasskey(rig, owner);
  const settle = (how, { callId }, cents) => owner[how]('POST', path('/settle'), { callId, cents });
  expect((await settle('api', first, 0)).body.error.message).toContain('still at work');
  await rig.advance(MINUTE + 1_000);
  expect((await owner.api('GET', path())).body).toMatchObject({
    session: { actions: ['rebudget', 'settle', 'end'] },
    unsettledCalls: [
      { callId: first.callId, cents: 400 },
      { callId: second.callId, cents: 300 },
    ],
  });

  const replies = [
    await settle('api', first, 399),
    await settle('confirmed', first, 0),
    await settle('api', second, 300),
    await settle('api', second, 0),
    await settle('api', { callId: 'none' }, 0),
    await owner.api('PUT', path('/task-budget'), { budgetCents: 1001 }),
    await owner.confirmed('PUT', path('/task-budget'), { budgetCents: 2000 }),
    await owner.api('PUT', path('/task-budget'), { budgetCents: 1500 }),
  ];
  expect(replies.map(({ status }) => status)).toEqual([403, 200, 200, 409, 404, 403, 200, 200]);
  expect(money()).toEqual({ budgetCents: 1500, spentCents: 300, reservedCents: 0, unsettledCents: 0 });
});

test('an owner ends a task: its cards go, and a running call still counts', async () => {
  const { spend, pending, owner, path } = await startOwner();
  await spend(400);
  await spend(5_000);
  for (const _tap of [1, 2]) {
    const { session } = (await owner.api('POST', path('/end'))).body;
    expect(session).toMatchObject({ state: 'ended', actions: ['settle'], money: { unsettledCents: 400 } });
  }
  expect(pending()).toEqual([]);
  expect((await owner.api('PUT', path('/task-budget'), { budgetCents: 1 })).status).toBe(409);
});

test.each([
  [0, 400],
  [550, 550],
])(
  'a call settled by hand at %i has no exit code until its caller reports, and then costs %i',
  async (guess, cost) => {
    const { rig, spend, call, money } = await startAgent();
    const again = () => spend(400, { args: 1 });
    const { callId } = await again();
    await rig.terminal('POST', '/agent/settle', { callId, cents: guess });
    expect(await again()).toMatchObject({ status: 'settled', exitCode: null });
    for (const _try of [1, 2])
      expect(await call('settle', { callId, cents: 400, exitCode: 3 })).toHaveProperty('task');
    expect([(await again()).exitCode, money().spentCents]).toEqual([3, cost]);
  },
);
