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

export function fileQuestion(
  books: Books,
  place: Pick<Question, 'askerId' | 'taskId' | 'key'>,
  content: ApprovalContent,
  timeoutSeconds?: number,
): Question {
  const waiting = books.store.get<{ count: number }>(
    "SELECT count(*) AS count FROM desk_questions WHERE status = 'pending'",
  );
  if ((waiting?.count ?? 0) >= limits.pendingQuestions) {
    throw new NodError(
      'limit',
      `${limits.pendingQuestions} questions are already waiting. Answer some first.`,
    );
  }
  const createdAt = books.clock.now();
  const expiresAt = timeoutSeconds ? createdAt + Math.ceil(timeoutSeconds * 1000) : null;
  const unanswered = { status: 'pending', reason: null, answeredBy: null } as const;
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
export function closeQuestion(books: Books, id: string, wanted: Outcome): Question {
  return books.commit(() => {
    const question = books.one('desk_questions', 'id = ?', id) as Question;
    if (question.status !== 'pending') return question;
    const overdue = question.expiresAt !== null && question.expiresAt <= books.clock.now();
    const { status, reason = null, by = null } = overdue ? LAPSED : wanted;
    const call = books.one('desk_calls', 'questionId = ?', id);
    if (call) books.save('desk_calls', { ...call, state: status === 'approved' ? 'reserved' : 'closed' });
    return books.save('desk_questions', { ...question, status, reason, answeredBy: by });
  });
}

export function closeQuestions(books: Books, outcome: Outcome, where: string, ...values: unknown[]) {
  const questions = books.all('desk_questions', `status = 'pending' AND ${where}`, ...values);
  if (questions.length > 0) books.commit(() => questions.map(({ id }) => closeQuestion(books, id, outcome)));
}
