/** What follows "Spend $3.00 " in a call's title. */
const REST = `substr(what, 7 + instr(substr(what, 7), ' '))`;

/** A step of migration 3. A call now keeps what it is listed with, since its question goes when History does. */
export const listSpends = `
  ALTER TABLE desk_calls ADD COLUMN payee TEXT;
  ALTER TABLE desk_calls ADD COLUMN purpose TEXT;
  ALTER TABLE desk_calls ADD COLUMN action TEXT;
  ALTER TABLE desk_calls ADD COLUMN answeredBy TEXT;
  ALTER TABLE desk_calls ADD COLUMN denied INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE desk_tasks ADD COLUMN endedBy TEXT;

  -- Of a call that did not ask, only its title was kept: with its payee, or else its purpose.
  UPDATE desk_calls SET payee = substr(${REST}, 4) WHERE ${REST} GLOB 'to *';
  UPDATE desk_calls SET purpose = substr(${REST}, 5) WHERE ${REST} GLOB 'for *';
  UPDATE desk_calls SET
      payee = content ->> '$.spend.payee',
      purpose = content ->> '$.spend.purpose',
      action = substr(coalesce(substr(content ->> '$.preview[0]', 3), content ->> '$.tool'), 1, 200),
      answeredBy = iif(status IN ('approved', 'denied'), desk_questions.answeredBy, NULL),
      denied = status = 'denied'
    FROM desk_questions WHERE desk_questions.id = questionId AND json_valid(content);
`;
