import type { ApprovalContent } from '../../protocol/approval.ts';
import { NodError } from '../../protocol/errors.ts';
import { limits } from '../../protocol/limits.ts';
import { parseStored } from '../../store/stored-json.ts';
import { newId } from '../../system/secrets.ts';
import type { Ask, Outcome } from '../box.ts';
import type { Books, Question } from './books.ts';

export const LAPSED: Outcome = {
  status: 'expired',
  reason: 'Nobody answered before its caller stopped waiting.',
};
export const ABANDONED: Outcome = { status: 'withdrawn', reason: 'Its caller stopped waiting.' };

export function toAsk({
  id,
  taskId,
  content,
  status,
  reason,
  answeredBy,
  createdAt,
  expiresAt,
}: Question): Ask {
  const outcome =
    status === 'pending' ? null : { status, reason: reason ?? undefined, by: answeredBy ?? undefined };
  return {
    remoteId: id,
    sessionId: taskId || null,
    content: parseStored(content),
    createdAt,
    expiresAt,
    outcome,
  };
}

/** True of an allow that no caller came for in time. */
export const hasLapsed = (books: Books, { claimBy }: Pick<Question, 'claimBy'>) =>
  claimBy !== null && claimBy <= books.clock.now();

function checkRoom(books: Books, askerId: string) {
  const sql = "SELECT count(*) AS count FROM desk_questions WHERE status = 'pending'";
  const count = (sql: string, ...values: unknown[]) =>
    books.store.get<{ count: number }>(sql, ...values)?.count ?? 0;
  const full = (what: string) => new NodError('limit', `${what} are already waiting. Answer some first.`);
  if (count(`${sql} AND askerId = ?`, askerId) >= limits.pendingQuestionsPerToken)
    throw full(`${limits.pendingQuestionsPerToken} questions from this caller`);
  if (count(sql) >= limits.pendingQuestions) throw full(`${limits.pendingQuestions} questions`);
}

export function fileQuestion(
  books: Books,
  place: Pick<Question, 'askerId' | 'taskId' | 'key' | 'leaseMs'>,
  content: ApprovalContent,
  timeoutSeconds?: number,
): Question {
  checkRoom(books, place.askerId);
  const createdAt = books.clock.now();
  const expiresAt = timeoutSeconds ? createdAt + Math.ceil(timeoutSeconds * 1000) : null;
  const unanswered = { status: 'pending', reason: null, answeredBy: null, claimBy: null } as const;
  return books.save('desk_questions', {
    id: newId(),
    ...place,
    content: JSON.stringify(content),
    createdAt,
    expiresAt,
    ...unanswered,
  });
}

/** Only the first outcome counts. An allowed spend reserves its money in the same transaction. */
export function closeQuestion(
  books: Books,
  id: string,
  wanted: Outcome,
  decidedAt = books.clock.now(),
): Question {
  return books.commit(() => {
    const question = books.one('desk_questions', 'id = ?', id) as Question;
    if (question.status !== 'pending') return question;
    const overdue = question.expiresAt !== null && question.expiresAt <= books.clock.now();
    const { status, reason = null, by = null } = overdue ? LAPSED : wanted;
    const allowed = status === 'approved';
    const claimBy = allowed ? Math.ceil(decidedAt) + limits.allowShelfLifeMs : null;
    const call = books.one('desk_calls', 'questionId = ?', id);
    if (call) books.save('desk_calls', { ...call, state: allowed ? 'reserved' : 'closed', claimBy });
    return books.save('desk_questions', {
      ...question,
      status,
      reason,
      answeredBy: by,
      claimBy: call ? null : claimBy,
    });
  });
}

export function closeQuestions(books: Books, outcome: Outcome, where: string, ...values: unknown[]) {
  const questions = books.all('desk_questions', `status = 'pending' AND ${where}`, ...values);
  if (questions.length > 0) books.commit(() => questions.map(({ id }) => closeQuestion(books, id, outcome)));
}
