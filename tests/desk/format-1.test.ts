import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { migrations } from '../../server-push-relay/store/migrations.ts';
import { Database } from '../../server-push-relay/store/sqlite.ts';
import { addTextFunctions } from '../../server-push-relay/store/store.ts';
import { apiClient } from '../support/relay-process.ts';
import { MINUTE, startRig } from '../support/rig.ts';
import { tempDir } from '../support/temp.ts';

const sample = join(import.meta.dirname, '../formats/sqlite-1');
const facts = JSON.parse(readFileSync(join(sample, 'facts.json'), 'utf8'));

/** The sample's task "supplies" has a $10 budget, $5.50 spent, $2.50 running and $3 asking. `sql` adds to that. */
async function upgrade(sql: string) {
  const data = tempDir();
  copyFileSync(join(sample, 'nod.db'), join(data, 'nod.db'));
  const db = new Database(join(data, 'nod.db'));
  addTextFunctions(db);
  db.exec(sql).close();
  const rig = await startRig({ data, now: facts.now, tole: 'http://away.test' });
  const spend = async (fields) =>
    (await apiClient(rig.url, facts.tokens.agent)('POST', '/agent/spend', { ...facts.paidCall, ...fields }))
      .body;
  return { rig, spend, tasks: async () => (await rig.terminal('GET', '/agent/tasks')).tasks };
}

const task = (id, name, budgetCents, state = 'running') =>
  `INSERT INTO desk_tasks SELECT '${id}', askerId, askerName, '${name}', '${name}', ${budgetCents}, '${state}', updatedAt
   FROM desk_tasks LIMIT 1;`;
const paidCall = (taskId, key, cents) =>
  `INSERT INTO desk_calls SELECT '${taskId}-${key}', askerId, '${taskId}', '${key}', intentHash, what, state, ${cents},
   unasked, NULL, NULL, 7, createdAt, seenAt FROM desk_calls WHERE key = 'paid' LIMIT 1;`;

test('tasks whose names collide become one, under the lowest budget, and keep their keys and cards', async () => {
  const { rig, spend, tasks } = await upgrade(
    task('upper', 'SUPPLIES', 900) +
      paidCall('upper', 'paid', 100) +
      task('ended', 'Sup plies', 100, 'done') +
      paidCall('ended', 'old', 20),
  );
  const money = { budgetCents: 900, spentCents: 670, reservedCents: 250 };
  expect(await tasks()).toMatchObject([{ name: 'supplies', state: 'waiting', ...money }]);
  expect((await spend({})).status).toBe('settled');
  expect(await spend({ key: 'old' })).toMatchObject({ status: 'settled', exitCode: 7 });
  expect((await spend({ key: 'new', cents: 1 })).status).toBe('pending');

  const card = facts.approvals.find(({ title }) => title === 'Spend $3.00');
  expect(rig.state().sessions.find(({ id }) => id === card.sessionId).money).toMatchObject(money);
  await rig.decide(card, 'allow');
  expect((await spend({ key: 'asking', cents: 300 })).status).toBe('granted');

  await rig.terminal('POST', '/agent/tasks/end', { task: card.sessionId });
  expect(await tasks()).toMatchObject([{ state: 'done', spentCents: 670, unsettledCents: 550 }]);
  expect(rig.state().sessions.filter(({ boxId, state }) => boxId === 'desk' && state !== 'ended')).toEqual(
    [],
  );
});

test('a second card in such a task moves with it, and so does a key that both spellings had', async () => {
  const { rig, spend, tasks } = await upgrade(`${task('upper', 'SUPPLIES', 900)}
    INSERT INTO desk_questions SELECT 'moved', askerId, 'upper', NULL, status, reason, answeredBy, createdAt + 1,
      expiresAt, content FROM desk_questions WHERE id = (SELECT questionId FROM desk_calls WHERE key = 'asking');
    INSERT INTO desk_calls SELECT 'second', askerId, 'upper', 'paid', intentHash, what, state, cents, unasked, 'moved',
      attempt, exitCode, createdAt, seenAt FROM desk_calls WHERE key = 'asking';
    INSERT INTO approvals (id, boxId, remoteId, sessionId, digest, status, round, createdAt, searchText, content)
      SELECT 'card', 'desk', id, taskId, 'earlier', status, 1, createdAt, '', content FROM desk_questions WHERE id = 'moved';`);
  const [{ id }, another] = await tasks();
  const card = rig.state().approvals.find(({ remoteId }) => remoteId === 'moved');
  expect([another, card]).toMatchObject([
    undefined,
    { id: 'card', sessionId: id, status: 'pending', reason: null },
  ]);
  expect(await rig.decide(card, 'allow')).toMatchObject({ status: 'approved' });
  expect(await tasks()).toMatchObject([{ reservedCents: 550 }]);
  expect((await spend({})).status).toBe('settled');
});

test('the same tasks become one from format 2, and leave one session', async () => {
  const { rig, tasks } = await upgrade(`${task('upper', 'SUPPLIES', 900)} ${paidCall('upper', 'old', 20)}
    INSERT INTO sessions SELECT boxId, 'upper', ended, updatedAt, json_set(record, '$.id', 'upper')
      FROM sessions WHERE boxId = 'desk';
    ${migrations[1]} PRAGMA user_version = 2`);
  expect(await tasks()).toMatchObject([{ budgetCents: 900, spentCents: 570 }]);
  expect(rig.state().sessions.filter(({ boxId }) => boxId === 'desk')).toHaveLength(1);
});

test('a stored budget that equals the default follows it down and never up; any other stays', async () => {
  const { rig, tasks } = await upgrade(
    `${task('plain', 'plain', 500)} UPDATE settings SET value = '{"defaultBudgetCents":500}' WHERE name = 'spending'`,
  );
  async function budgetsAt(defaultBudgetCents) {
    await rig.terminal('PATCH', '/api/boxes/desk/spending', { defaultBudgetCents });
    return (await tasks()).map(({ budgetCents }) => budgetCents);
  }
  expect(await budgetsAt(0)).toEqual([1000, 0]);
  expect(await budgetsAt(9000)).toEqual([1000, 500]);
});

test('money that was reserved for good lapses', async () => {
  const { rig, spend, tasks } = await upgrade(
    "UPDATE desk_calls SET state = 'reserved' WHERE key = 'reserved'",
  );
  expect(await tasks()).toMatchObject([{ reservedCents: 250 }]);
  rig.clock.skip(15 * MINUTE);
  await rig.advance(1_000);
  expect(await tasks()).toMatchObject([{ reservedCents: 0, unsettledCents: 0 }]);
  expect((await spend({ key: 'reserved', cents: 250 })).status).toBe('granted');
});
