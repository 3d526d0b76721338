import type { Approval } from './approval.ts';
import { chosenOf } from './chosen.ts';
import { searchKey } from './names.ts';

export const searchWords = (query: string) => searchKey(query).split(/\s+/).filter(Boolean);

/** What a search finds an approval by, beside the names of its box and session, which can change. */
export function searchedTexts(approval: Omit<Approval, 'detailTruncated' | 'needsPasskey' | 'why'>) {
  const {
    boxId,
    sessionId,
    asker,
    status,
    answeredBy,
    reason,
    note,
    rule,
    questions = [],
    answers = [],
  } = approval;
  const { title, format, subject, detail, preview } = approval;
  const origin = [boxId, sessionId, asker?.name, asker?.host, asker?.folder];
  const exchange = questions.flatMap(({ id, text, options }) => {
    const answer = answers.find(({ questionId }) => questionId === id);
    return [text, answer?.text, ...chosenOf(options, answer).map(({ label }) => label)];
  });
  const outcome = [status, answeredBy, reason, note, rule?.label];
  return [...origin, ...outcome, ...exchange, title, format && subject, detail, ...preview];
}
