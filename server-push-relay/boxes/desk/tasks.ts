import type { EndTaskRequest, OpenTaskRequest, TaskInfo } from '../../protocol/desk.ts';
import { NodError } from '../../protocol/errors.ts';
import { formatCents } from '../../protocol/money.ts';
import { newId } from '../../system/secrets.ts';
import type { BoxSession } from '../box.ts';
import { type Asker, type Books, type PaidCall, type Task, TERMINAL } from './books.ts';
import { closeQuestions } from './questions.ts';

const LISTED_ENDED = 100;

export const findTask = (books: Books, asker: Asker, name: string) =>
  books.one('desk_tasks', 'askerId = ? AND name = ?', asker.id, name);

export function openTask(
  books: Books,
  asker: Asker,
  { task: name, budgetCents, title = name }: OpenTaskRequest,
  defaultCents: number,
): Task {
  const task = findTask(books, asker, name);
  const updatedAt = books.clock.now();
  if (!task) {
    const owner = { askerId: asker.id, askerName: asker.name };
    return books.save('desk_tasks', {
      id: newId(6),
      ...owner,
      name,
      title,
      budgetCents: budgetCents ?? defaultCents,
      state: 'running',
      updatedAt,
    });
  }
  if (budgetCents === undefined || budgetCents === task.budgetCents) return task;
  if (budgetCents < task.budgetCents) return books.save('desk_tasks', { ...task, budgetCents, updatedAt });
  throw new NodError(
    'conflict',
    `This task's budget is ${formatCents(task.budgetCents)}, and a caller cannot raise it.`,
  );
}

export function checkRunning({ name, state }: Task) {
  if (state !== 'running')
    throw new NodError('conflict', `The task "${name}" has ended as ${state}. Use another name.`);
}

/** The terminal can also end any agent's task, by its id. */
export function endTask(books: Books, asker: Asker, { task: name, state }: EndTaskRequest): Task {
  const task =
    findTask(books, asker, name) ??
    (asker === TERMINAL ? books.one('desk_tasks', 'id = ?', name) : undefined);
  if (!task) throw new NodError('not_found', `There is no task "${name}".`);
  if (task.state !== 'running' && state !== 'undone') return task;
  return books.commit(() => {
    closeQuestions(
      books,
      { status: 'withdrawn', reason: `Its task ended as ${state}.` },
      'taskId = ?',
      task.id,
    );
    for (const call of books.all('desk_calls', "taskId = ? AND state IN ('reserved', 'running')", task.id)) {
      // A call that was handed out may have spent its money, so that is never freed.
      books.save('desk_calls', { ...call, state: call.state === 'reserved' ? 'closed' : 'unsettled' });
    }
    return books.save('desk_tasks', { ...task, state, updatedAt: books.clock.now() });
  });
}

export function moneyOf(books: Books, task: Task) {
  const sql = 'SELECT state, sum(cents) AS cents FROM desk_calls WHERE taskId = ? GROUP BY state';
  const sums = books.store.all<Pick<PaidCall, 'state' | 'cents'>>(sql, task.id);
  const sum = (wanted: PaidCall['state']) => sums.find(({ state }) => state === wanted)?.cents ?? 0;
  return {
    budgetCents: task.budgetCents,
    spentCents: sum('settled'),
    reservedCents: sum('reserved') + sum('running'),
    unsettledCents: sum('unsettled'),
  };
}

export function taskInfo(books: Books, task: Task): TaskInfo {
  const { id, name, askerName, state } = task;
  const waiting = books.one('desk_questions', "status = 'pending' AND taskId = ? LIMIT 1", id);
  const unsettled = books.all('desk_calls', "taskId = ? AND state = 'unsettled'", id);
  const unsettledCalls = unsettled.map(({ id, cents, what }) => ({ callId: id, cents, what }));
  return {
    id,
    name,
    agent: askerName,
    state: waiting ? 'waiting' : state,
    ...moneyOf(books, task),
    unsettledCalls,
  };
}

/** Those that are running or hold unsettled money, and the latest of the rest. The terminal sees everyone's. */
export function listTasks(books: Books, asker: Asker): TaskInfo[] {
  const mine = '(askerId = @asker OR @asker = @terminal)';
  const where = `${mine} AND (state = 'running' OR id IN (SELECT taskId FROM desk_calls WHERE state = 'unsettled')
    OR id IN (SELECT id FROM desk_tasks WHERE ${mine} ORDER BY updatedAt DESC LIMIT ${LISTED_ENDED})) ORDER BY rowid`;
  return books
    .all('desk_tasks', where, { asker: asker.id, terminal: TERMINAL.id })
    .map((task) => taskInfo(books, task));
}

export function toSession(books: Books, task: Task): BoxSession {
  const running = task.state === 'running';
  const from = task.askerId === TERMINAL.id ? "the relay's terminal" : task.askerName;
  const latest = running ? `From ${from}` : `Ended as ${task.state}, from ${from}`;
  return {
    id: task.id,
    title: task.title,
    busy: running,
    live: running,
    latest,
    money: moneyOf(books, task),
  };
}
