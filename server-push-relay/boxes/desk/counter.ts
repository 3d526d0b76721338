import type * as wire from '#protocol/desk.ts';
import { Bell } from '../../system/bell.ts';
import { claimAnswer, rejoinQuestion, requestAnswer, withdrawQuestion } from './asking.ts';
import type { Asker, Books, Question } from './books.ts';
import { claimCall, reportCost, requestCall, speaksFor } from './calls.ts';
import type { Leases } from './leases.ts';
import { releaseCall, settleCall } from './settling.ts';
import { endTask, listTasks, namedTask, openTask, taskInfo, taskOf } from './tasks.ts';

/** The side of the desk that one asker sees. */
export type Counter = ReturnType<ReturnType<typeof counters>>;

export function counters(books: Books, leases: Leases) {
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
  const infoOf = (taskId: string) => taskInfo(books, taskOf(books, taskId));

  async function waitFor(id: string | null, ms: number, signal?: AbortSignal) {
    if (id === null || ms <= 0 || question(id)?.status !== 'pending') return;
    const bell = bells.get(id) ?? new Bell(books.clock);
    bells.set(id, bell);
    await bell.sleep(ms, signal);
  }

  return (asker: Asker) => ({
    ask(request: wire.AskRequest): Question {
      const asked = requestAnswer(books, asker, request);
      leases.renew(asked);
      return asked;
    },

    rejoin(request: wire.WaitRequest): Question {
      const asked = rejoinQuestion(books, asker, request);
      leases.renew(asked);
      return asked;
    },

    /** Waits up to `ms` for the question to end, then says where it stands. */
    async answer({ id }: Question, ms: number, signal?: AbortSignal): Promise<wire.AskReply> {
      await leases.during(id, waitFor(id, ms, signal));
      return claimAnswer(books, id, !signal?.aborted);
    },

    async spend(request: wire.SpendRequest, ms: number, signal?: AbortSignal): Promise<wire.SpendReply> {
      const call = requestCall(books, asker, request);
      if (speaksFor(call, request)) leases.renew(call);
      await leases.during(call.id, waitFor(call.questionId, ms, signal));
      // A grant handed to a caller that has gone would be lost to its retry.
      if (signal?.aborted)
        return {
          callId: call.id,
          status: 'pending',
          pending: true,
          granted: false,
          answeredBy: null,
          note: null,
          exitCode: null,
        };
      return claimCall(books, call.id, request.attempt);
    },

    withdraw: (request: wire.WithdrawRequest) => withdrawQuestion(books, asker, request),
    settle: (request: wire.SettleRequest) => infoOf(settleCall(books, asker, request).taskId),
    release: (request: wire.ReleaseRequest) => infoOf(releaseCall(books, asker, request).taskId),
    reportCost: (request: wire.CostRequest) => infoOf(reportCost(books, asker, request).taskId),
    openTask: (request: wire.OpenTaskRequest) => taskInfo(books, openTask(books, asker, request)),
    endTask: ({ task, state }: wire.EndTaskRequest) =>
      taskInfo(books, endTask(books, namedTask(books, asker, task), state)),
    tasks: () => listTasks(books, asker),
  });
}
