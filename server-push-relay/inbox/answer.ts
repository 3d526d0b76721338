import { isDeepStrictEqual } from 'node:util';
import type { Answer, Question, QuestionAnswer } from '#protocol/answer.ts';
import { NodError } from '#protocol/errors.ts';
import { clip } from '#protocol/text.ts';

const invalid = (message: string) => new NodError('invalid', message);

function answerTo(
  { id, text: asked, options, multiple, freeText }: Question,
  given: QuestionAnswer[],
): QuestionAnswer {
  const about = `“${clip(asked, 60)}”`;
  const [answer, another] = given.filter(({ questionId }) => questionId === id);
  if (another) throw invalid(`${about} is answered twice.`);
  const { optionIds: chosen = [], text } = answer ?? {};
  const optionIds = options.map((option) => option.id).filter((optionId) => chosen.includes(optionId));
  if (chosen.some((optionId) => !optionIds.includes(optionId)))
    throw invalid(`${about} does not offer that option.`);
  if (optionIds.length > 1 && !multiple) throw invalid(`${about} takes only one option.`);
  if (text && !freeText) throw invalid(`${about} takes no text.`);
  if (optionIds.length === 0 && !text) throw invalid(`${about} has no answer.`);
  return { questionId: id, optionIds, ...(text && { text }) };
}

/** The answer in the one form that is stored and compared. Throws when it does not fit the questions. */
export function tidyAnswer(
  { decision, note, mode, answers: given = [], remember, rememberFor: span }: Answer,
  questions: Question[] = [],
): Answer {
  const rememberFor = span === 'project' ? span : undefined;
  if (rememberFor && remember === undefined)
    throw invalid('rememberFor needs remember, which names the rule.');
  const answer = { decision, note: note || undefined, answers: undefined, mode, remember, rememberFor };
  if (decision === 'deny') {
    if (remember !== undefined) throw invalid('Only an allow can make a rule.');
    if (mode !== undefined) throw invalid('Only an allow can choose a mode.');
    return answer;
  }
  if (given.some(({ questionId }) => !questions.some(({ id }) => id === questionId)))
    throw invalid('This request has no such question.');
  if (questions.length === 0) return answer;
  return { ...answer, answers: questions.map((question) => answerTo(question, given)) };
}

/** Whether `answer` has all that it wants in `standing`. A rule that someone else asked for takes nothing from it. */
export const repeats = (answer: Answer, standing: Answer | undefined) =>
  isDeepStrictEqual(
    answer.remember
      ? answer
      : { ...answer, remember: standing?.remember, rememberFor: standing?.rememberFor },
    standing,
  );
