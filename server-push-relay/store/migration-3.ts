export const migration3 = `
  -- inbox/retired-answers.ts says what the column means. A key with no answer id used to block its device for good.
  ALTER TABLE spent_answers ADD COLUMN tappedBefore INTEGER;
  DELETE FROM spent_answers WHERE answerKey LIKE '%/';
`;
