import { limits } from '#protocol/limits.ts';
import type { Books, PaidCall, Question } from './books.ts';
import { ABANDONED, closeQuestion, closeQuestions, LAPSED } from './questions.ts';
import { endTask, taskOf } from './tasks.ts';

/** How `nod spend` starts the name of the task that it makes for a single call. */
const ONE_OFF = 'spend:';
const OPEN = "state IN ('asking', 'reserved', 'running')";

/** Everything that the end of a lease would change. */
export const leased = (books: Books): (Question | PaidCall)[] => [
  ...books.all('desk_questions', "status = 'pending' AND leaseMs IS NOT NULL"),
  ...books.all(
    'desk_calls',
    `leaseMs IS NOT NULL AND (${OPEN} OR taskId IN (SELECT id FROM desk_tasks WHERE state = 'running' AND name GLOB ?))`,
    `${ONE_OFF}*`,
  ),
];

/** Lets go of the question or call `id`, whose lease has run out. */
export function letGo(books: Books, id: string) {
  const call = books.one('desk_calls', 'id = ?', id);
  if (!call) return closeQuestions(books, ABANDONED, 'id = ?', id);

  if (call.state === 'asking') closeQuestion(books, call.questionId as string, ABANDONED);
  if (call.state === 'reserved' || call.state === 'lapsed')
    books.save('desk_calls', { ...call, state: 'closed' });
  if (call.state === 'running') books.save('desk_calls', { ...call, state: 'unsettled' });

  const task = taskOf(books, call.taskId);
  if (task.state !== 'running' || !task.name.startsWith(ONE_OFF)) return;
  if (books.one('desk_calls', `taskId = ? AND ${OPEN}`, task.id)) return;
  const ended = endTask(books, task, call.exitCode === 0 ? 'done' : 'failed');
  books.save('desk_tasks', { ...ended, abandoned: 1 });
}

export function closeOverdue(books: Books) {
  const now = books.clock.now();
  const move = (state: PaidCall['state'], where: string, time: number) => {
    const calls = books.all('desk_calls', where, time);
    if (calls.length > 0)
      books.commit(() => calls.map((call) => books.save('desk_calls', { ...call, state })));
  };
  closeQuestions(books, LAPSED, 'expiresAt <= ?', now);
  move('lapsed', "state = 'reserved' AND claimBy <= ?", now);
  move('unsettled', "state = 'running' AND leaseMs IS NULL AND seenAt <= ?", now - limits.silentCallMs);
}
