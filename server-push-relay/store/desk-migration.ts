/** The desk's part of migration 2. It only adds tables and columns, and fills them in: `boxes/desk/books.ts` says what each means. */
export const deskTables = `
  ALTER TABLE desk_questions ADD COLUMN leaseMs INTEGER;
  ALTER TABLE desk_questions ADD COLUMN claimBy INTEGER;
  ALTER TABLE desk_questions ADD COLUMN answer TEXT;
  ALTER TABLE desk_questions ADD COLUMN attachedBytes INTEGER NOT NULL DEFAULT 0;
  -- Apart from its question, which is read at every renewal of a lease.
  CREATE TABLE desk_bodies (
    questionId TEXT PRIMARY KEY REFERENCES desk_questions ON DELETE CASCADE,
    json TEXT NOT NULL
  ) STRICT;
  CREATE INDEX desk_questions_by_asker ON desk_questions (askerId) WHERE status = 'pending';
  CREATE INDEX desk_questions_by_task ON desk_questions (taskId) WHERE status = 'pending';

  ALTER TABLE desk_calls ADD COLUMN leaseMs INTEGER;
  ALTER TABLE desk_calls ADD COLUMN claimBy INTEGER;
  ALTER TABLE desk_calls ADD COLUMN settledByHand INTEGER NOT NULL DEFAULT 0;
  UPDATE desk_calls SET claimBy = 15 * 60000 + coalesce(
    (SELECT max(answeredAt) FROM approvals WHERE boxId = 'desk' AND remoteId = desk_calls.questionId),
    createdAt
  ) WHERE state IN ('reserved', 'running', 'unsettled');

  ALTER TABLE desk_tasks ADD COLUMN nameKey TEXT NOT NULL DEFAULT '';
  ALTER TABLE desk_tasks ADD COLUMN groupId TEXT NOT NULL DEFAULT '';
  ALTER TABLE desk_tasks ADD COLUMN budgetFrom TEXT NOT NULL DEFAULT 'caller';
  ALTER TABLE desk_tasks ADD COLUMN namedBudgets TEXT NOT NULL DEFAULT '[]';
  ALTER TABLE desk_tasks ADD COLUMN abandoned INTEGER NOT NULL DEFAULT 0;
  UPDATE desk_tasks SET nameKey = nameKey(name);
  CREATE INDEX desk_tasks_by_name ON desk_tasks (askerId, nameKey);

  -- Of the tasks that share a name, the running one with the lowest budget stands for them all.
  UPDATE desk_tasks SET groupId = (
    SELECT id FROM desk_tasks AS other WHERE other.askerId = desk_tasks.askerId AND other.nameKey = desk_tasks.nameKey
    ORDER BY other.state <> 'running', other.budgetCents, other.rowid LIMIT 1
  );
  CREATE INDEX desk_tasks_by_group ON desk_tasks (groupId);
  UPDATE desk_tasks SET namedBudgets = (
    SELECT json_group_array(DISTINCT other.budgetCents) FROM desk_tasks AS other WHERE other.groupId = desk_tasks.groupId
  );

  -- Format 1 did not record whether a budget was named. One that equals the default probably was not.
  UPDATE desk_tasks SET budgetFrom = 'unknown' WHERE budgetCents =
    coalesce((SELECT value ->> 'defaultBudgetCents' FROM settings WHERE name = 'spending'), 0);
  UPDATE desk_tasks SET budgetFrom = 'imposed' WHERE budgetFrom = 'caller' AND json_array_length(namedBudgets) > 1;
`;
