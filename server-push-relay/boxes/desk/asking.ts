import type { AskReply, AskRequest, WithdrawRequest } from '../../protocol/desk.ts';
import { NodError } from '../../protocol/errors.ts';
import { newId, sha256 } from '../../system/secrets.ts';
import { type Asker, type Books, OF_TASK, type Question, type Task } from './books.ts';
import { termAfter, termOf } from './leases.ts';
import { ABANDONED, closeQuestion, fileQuestion, hasLapsed, toAsk } from './questions.ts';
import { checkRunning, findTask, openTask } from './tasks.ts';
import { describeQuestion } from './wording.ts';

/** Only a group of tasks can have a key more than once. One that still waits comes first, and an allow last. */
function withKey(books: Books, asker: Asker, task: Task | undefined, key: string) {
  const where = `askerId = ? AND ${task ? OF_TASK : 'taskId = ?'} AND key = ?`;
  const order = "status <> 'pending', status = 'approved'";
  return books.all('desk_questions', `${where} ORDER BY ${order}`, asker.id, task?.id ?? '', key);
}

/**
 * Files the question, or finds the one that has its key. It need not wait for the disk: the inbox stores it in the
 * same log before anyone is told, and that one sync covers both.
 */
export function requestAnswer(books: Books, asker: Asker, request: AskRequest): Question {
  return books.commit(() => {
    const task = request.task ? openTask(books, asker, { task: request.task }) : undefined;
    const key = request.key ?? (task ? `ask:${sha256(request.question)}` : newId());
    const keyed = withKey(books, asker, task, key);
    const earlier = keyed.find((question) => toAsk(question).content.subject === request.question);
    if (keyed.length > 0 && !earlier)
      throw new NodError('conflict', 'That key was already used for a different question. Use a new key.');
    if (earlier && !hasLapsed(books, earlier)) {
      const leaseMs = termAfter(earlier.leaseMs, request.leaseSeconds);
      return leaseMs === earlier.leaseMs ? earlier : books.save('desk_questions', { ...earlier, leaseMs });
    }
    if (task) checkRunning(task);
    if (earlier) books.save('desk_questions', { ...earlier, key: null });
    const taskId = earlier?.taskId ?? task?.id ?? '';
    const place = { askerId: asker.id, taskId, key, leaseMs: termOf(request.leaseSeconds) };
    return fileQuestion(books, place, describeQuestion(request, asker), request.timeoutSeconds);
  }, 'relaxed');
}

/** Where the question stands. An allow that reaches a caller in time stands for good. */
export function claimAnswer(books: Books, id: string, callerIsThere: boolean): AskReply {
  const question = books.one('desk_questions', 'id = ?', id) as Question;
  const isUnclaimed = question.claimBy !== null;
  const status = hasLapsed(books, question)
    ? 'expired'
    : isUnclaimed && !callerIsThere
      ? 'pending'
      : question.status;
  // Should a power cut lose this, the person is only asked again.
  if (isUnclaimed && status === 'approved')
    books.store.relaxed(() => books.store.run('UPDATE desk_questions SET claimBy = NULL WHERE id = ?', id));
  return {
    key: question.key ?? '',
    status,
    answeredBy: status === question.status ? question.answeredBy : null,
    pending: status === 'pending',
    approved: status === 'approved',
  };
}

export function withdrawQuestion(books: Books, asker: Asker, { key, task: name }: WithdrawRequest): Question {
  const task = name ? findTask(books, asker, name) : undefined;
  const [asked] = name && !task ? [] : withKey(books, asker, task, key);
  if (!asked) throw new NodError('not_found', 'No question has that key.');
  return closeQuestion(books, asked.id, ABANDONED);
}
