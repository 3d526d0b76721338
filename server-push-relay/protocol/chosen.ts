import type { Question, QuestionAnswer } from './answer.ts';

/** The options that an answer picks, in the order they were offered. */
export const chosenOf = (options: Question['options'], answer: QuestionAnswer | undefined) =>
  options.filter(({ id }) => answer?.optionIds.includes(id));
