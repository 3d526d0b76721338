import type * as wire from '../../protocol/desk.ts';
import { NodError } from '../../protocol/errors.ts';
import type { SpendingLimits } from '../../protocol/spending.ts';
import { Bell } from '../../system/bell.ts';
import { newId, sha256 } from '../../system/secrets.ts';
import type { Asker, Books, Question, Task } from './books.ts';
import { claimCall, releaseCall, reportCost, requestCall, settleCall } from './calls.ts';
import { ABANDONED, closeQuestion, fileQuestion, toAsk } from './questions.ts';
import { checkRunning, endTask, findTask, listTasks, openTask, taskInfo } from './tasks.ts';
import { describeQuestion } from './wording.ts';

/** The side of the desk that one asker sees. */
export type Counter = ReturnType<ReturnType<typeof counters>>;

export function counters(books: Books, settings: () => SpendingLimits) {
  // A bell for each question that someone waits on, so that an answer wakes only its own callers.
  const bells = new Map<string, Bell>();
  books.on('committed', (questions) => {
    for (const { id, status } of questions) {
      if (status === 'pending') continue;
      bells.get(id)?.ring();
      bells.delete(id);
    }
  });
  const question = (id: string | null) => books.one('desk_questions', 'id = ?', id);
  const infoOf = (taskId: string) => taskInfo(books, books.one('desk_tasks', 'id = ?', taskId) as Task);

  async function waitFor(id: string | null, ms: number, signal?: AbortSignal) {
    if (id === null || ms <= 0 || question(id)?.status !== 'pending') return;
    const bell = bells.get(id) ?? new Bell(books.clock);
    bells.set(id, bell);
    await bell.sleep(ms, signal);
  }

  return (asker: Asker) => {
    const byKey = (taskId: string, key: string) =>
      books.one('desk_questions', 'askerId = ? AND taskId = ? AND key = ?', asker.id, taskId, key);
    return {
      /**
       * Files the question, or finds the one that has its key. It need not wait for the disk: the inbox stores it in
       * the same log before anyone is told, and that one sync covers both.
       */
      ask: (request: wire.AskRequest): Question =>
        books.commit(() => {
          const task = request.task
            ? openTask(books, asker, { task: request.task }, settings().defaultBudgetCents)
            : undefined;
          const key = request.key ?? (task ? `ask:${sha256(request.question)}` : newId());
          const earlier = byKey(task?.id ?? '', key);
          if (earlier && toAsk(earlier).content.subject !== request.question) {
            throw new NodError(
              'conflict',
              'That key was already used for a different question. Use a new key.',
            );
          }
          if (earlier) return earlier;
          if (task) checkRunning(task);
          const place = { askerId: asker.id, taskId: task?.id ?? '', key };
          return fileQuestion(
            books,
            place,
            describeQuestion(request.question, asker),
            request.timeoutSeconds,
          );
        }, 'relaxed'),

      /** Waits up to `ms` for the question to end, then says where it stands. */
      async answer({ id }: Question, ms: number, signal?: AbortSignal): Promise<wire.AskReply> {
        await waitFor(id, ms, signal);
        const { key, status, answeredBy } = question(id) as Question;
        return {
          key: key ?? '',
          status,
          answeredBy,
          pending: status === 'pending',
          approved: status === 'approved',
        };
      },

      withdraw({ key, task }: wire.WithdrawRequest): Question {
        const taskId = task ? findTask(books, asker, task)?.id : '';
        const asked = taskId === undefined ? undefined : byKey(taskId, key);
        if (!asked) throw new NodError('not_found', 'No question has that key.');
        return closeQuestion(books, asked.id, ABANDONED);
      },

      async spend(request: wire.SpendRequest, ms: number, signal?: AbortSignal): Promise<wire.SpendReply> {
        const call = requestCall(books, asker, request, settings());
        await waitFor(call.questionId, ms, signal);
        // A grant handed to a caller that has gone would be lost to its retry.
        if (signal?.aborted)
          return {
            callId: call.id,
            status: 'pending',
            pending: true,
            granted: false,
            answeredBy: null,
            exitCode: null,
          };
        return claimCall(books, call.id, request.attempt);
      },

      settle: (request: wire.SettleRequest) => infoOf(settleCall(books, asker, request).taskId),
      release: (request: wire.ReleaseRequest) => infoOf(releaseCall(books, asker, request).taskId),
      reportCost: (request: wire.CostRequest) => infoOf(reportCost(books, asker, request, settings()).taskId),
      openTask: (request: wire.OpenTaskRequest) =>
        taskInfo(books, openTask(books, asker, request, settings().defaultBudgetCents)),
      endTask: (request: wire.EndTaskRequest) => taskInfo(books, endTask(books, asker, request)),
      tasks: () => listTasks(books, asker),
    };
  };
}
