import type {
  CostRequest,
  ReleaseRequest,
  SettleRequest,
  SpendReply,
  SpendRequest,
} from '../../protocol/desk.ts';
import { NodError } from '../../protocol/errors.ts';
import { formatCents } from '../../protocol/money.ts';
import type { Spend, SpendingLimits } from '../../protocol/spending.ts';
import { newId, sha256 } from '../../system/secrets.ts';
import { type Asker, type Books, type PaidCall, type Task, TERMINAL } from './books.ts';
import { ABANDONED, closeQuestion, fileQuestion } from './questions.ts';
import { checkRunning, moneyOf, openTask } from './tasks.ts';
import { describeSpend, spendTitle } from './wording.ts';

const DAY_MS = 86_400_000;

/** The same arguments give the same hash, in whatever order their keys came. */
const hashOf = (value: unknown) =>
  sha256(
    JSON.stringify(value, (_key, item) =>
      item && typeof item === 'object' && !Array.isArray(item)
        ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)))
        : item,
    ),
  );

export function unaskedToday(books: Books, askerId: string): number {
  const now = books.clock.now();
  const sql =
    "SELECT total(cents) AS cents FROM desk_calls WHERE askerId = ? AND unasked AND createdAt >= ? AND state <> 'closed'";
  return books.store.get<{ cents: number }>(sql, askerId, now - (now % DAY_MS))?.cents ?? 0;
}

function reasonsToAsk(
  books: Books,
  asker: Asker,
  task: Task,
  cents: number,
  thresholdCents: number,
): Spend['why'] {
  if (cents === 0) return [];
  const { spentCents, reservedCents, unsettledCents } = moneyOf(books, task);
  const why: Spend['why'] = [];
  if (cents + spentCents + reservedCents + unsettledCents > task.budgetCents) why.push('budget');
  if (cents > thresholdCents) why.push('threshold');
  if (cents + unaskedToday(books, asker.id) > asker.dailyCeilingCents) why.push('daily_limit');
  return why;
}

function earlierCall(books: Books, task: Task, key: string, intentHash: string) {
  const call = books.one('desk_calls', 'taskId = ? AND key = ?', task.id, key);
  if (call && call.intentHash !== intentHash)
    throw new NodError('conflict', 'That key was already used for a different call. Use a new key.');
  return call;
}

function newCall(
  books: Books,
  task: Task,
  fields: Pick<PaidCall, 'key' | 'intentHash' | 'what' | 'cents' | 'state'> & Partial<PaidCall>,
) {
  const now = books.clock.now();
  const blank = { unasked: 0, questionId: null, attempt: null, exitCode: null, createdAt: now, seenAt: now };
  return books.save('desk_calls', {
    id: newId(),
    askerId: task.askerId,
    taskId: task.id,
    ...blank,
    ...fields,
  });
}

/** Finds the call, or in one transaction checks the limits and either reserves its money or asks. */
export function requestCall(
  books: Books,
  asker: Asker,
  request: SpendRequest,
  settings: SpendingLimits,
): PaidCall {
  const { tool, args, command, cents, payee, purpose } = request;
  const intentHash = hashOf({ tool, args, command, cents, payee, purpose });
  const key = request.key ?? `${tool}:${intentHash}`;
  const what = spendTitle(request);
  return books.commit(() => {
    const task = openTask(books, asker, request, settings.defaultBudgetCents);
    const earlier = earlierCall(books, task, key, intentHash);
    if (earlier) return earlier;
    checkRunning(task);
    const why = reasonsToAsk(books, asker, task, cents, settings.approvalThresholdCents);
    if (why.length === 0)
      return newCall(books, task, { key, intentHash, what, cents, state: 'reserved', unasked: 1 });
    const question = fileQuestion(
      books,
      { askerId: asker.id, taskId: task.id, key: null },
      describeSpend(request, why, asker),
    );
    return newCall(books, task, { key, intentHash, what, cents, state: 'asking', questionId: question.id });
  });
}

/** Where the call stands for this run. The first run to ask about an allowed call is granted it, and no other ever is. */
export function claimCall(books: Books, id: string, attempt: string | undefined): SpendReply {
  const call = books.one('desk_calls', 'id = ?', id) as PaidCall;
  const question = books.one('desk_questions', 'id = ?', call.questionId);
  const inFlight = call.state === 'running' || call.state === 'unsettled';
  const taskIsOver = books.one('desk_tasks', 'id = ?', call.taskId)?.state !== 'running';
  const granted = call.state === 'reserved' || (inFlight && call.attempt === attempt && !taskIsOver);
  if (granted)
    books.save('desk_calls', {
      ...call,
      state: 'running',
      attempt: attempt ?? null,
      seenAt: books.clock.now(),
    });

  const otherwise = {
    asking: 'pending',
    settled: 'settled',
    closed: question?.status === 'denied' ? 'denied' : 'withdrawn',
  } as const;
  const status = granted ? 'granted' : (otherwise[call.state as keyof typeof otherwise] ?? 'taken');
  return {
    callId: id,
    status,
    granted,
    pending: status === 'pending',
    answeredBy: question?.answeredBy ?? null,
    exitCode: call.exitCode,
  };
}

function ownCall(books: Books, asker: Asker, id: string): PaidCall {
  const call = books.one('desk_calls', 'id = ?', id);
  if (call && (call.askerId === asker.id || asker === TERMINAL)) return call;
  throw new NodError('not_found', 'There is no such call.');
}

/** Replaces the reservation with the real cost. Repeating it changes nothing. */
export function settleCall(books: Books, asker: Asker, { callId, cents, exitCode }: SettleRequest): PaidCall {
  const call = ownCall(books, asker, callId);
  if (call.state === 'running' || call.state === 'unsettled') {
    return books.save('desk_calls', { ...call, state: 'settled', cents, exitCode: exitCode ?? null });
  }
  if (call.state !== 'settled')
    throw new NodError('conflict', 'That call was never granted, so there is nothing to settle.');
  if (call.cents !== cents)
    throw new NodError('conflict', `That call is already settled at ${formatCents(call.cents)}.`);
  return call;
}

export function releaseCall(books: Books, asker: Asker, { callId, attempt, keep }: ReleaseRequest): PaidCall {
  const call = ownCall(books, asker, callId);
  const neverMade = call.state === 'reserved' || (call.state === 'running' && call.attempt === attempt);
  if (neverMade)
    return books.save('desk_calls', { ...call, state: keep ? 'reserved' : 'closed', attempt: null });
  if (call.state === 'asking' && !keep) closeQuestion(books, call.questionId as string, ABANDONED);
  return call;
}

/** Money that is already gone, such as a model's. It counts as spent and never asks. */
export function reportCost(
  books: Books,
  asker: Asker,
  request: CostRequest,
  settings: SpendingLimits,
): PaidCall {
  const { cents, key = newId() } = request;
  const intentHash = hashOf({ cost: cents });
  return books.commit(() => {
    const task = openTask(books, asker, request, settings.defaultBudgetCents);
    return (
      earlierCall(books, task, key, intentHash) ??
      newCall(books, task, { key, intentHash, what: 'Model', cents, state: 'settled' })
    );
  });
}

export function markSilentCalls(books: Books, silentSince: number) {
  const silent = books.all('desk_calls', "state = 'running' AND seenAt <= ?", silentSince);
  if (silent.length > 0)
    books.commit(() => silent.map((call) => books.save('desk_calls', { ...call, state: 'unsettled' })));
}
