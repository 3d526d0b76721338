/** Not INSERT OR REPLACE: in a trigger, the outer statement's way with a conflict would win. */
const reindex = (where: string) => `
    DELETE FROM search_index WHERE rowid IN (SELECT seq FROM searchable WHERE ${where});
    INSERT INTO search_index (rowid, text) SELECT seq, text FROM searchable WHERE ${where};`;

export const migration2 = `
  -- Made anew, since a box's id can stand for several versions of a request, and SQLite cannot drop a constraint.
  ALTER TABLE approvals RENAME TO approvals_1;
  ALTER TABLE answers RENAME TO answers_1;

  CREATE TABLE approvals (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    boxId TEXT NOT NULL,
    remoteId TEXT NOT NULL,
    sessionId TEXT,
    digest TEXT NOT NULL,
    status TEXT NOT NULL,
    reason TEXT,
    round INTEGER NOT NULL,
    createdAt INTEGER NOT NULL,
    expiresAt INTEGER,
    settledAt INTEGER,
    verdict TEXT,
    answeredBy TEXT,
    answeredByDeviceId TEXT,
    answeredAt INTEGER,
    answeredVia TEXT,
    answerKey TEXT,
    postedAt INTEGER,
    searchText TEXT NOT NULL,
    parts TEXT NOT NULL,
    content TEXT NOT NULL
  ) STRICT;
  INSERT INTO approvals
    SELECT seq, id, boxId, remoteId, sessionId, digest, status, reason, round, createdAt, expiresAt, settledAt, verdict,
      answeredBy, answeredByDeviceId, answeredAt, answeredVia, answeredByDeviceId || '/' || id || '/', postedAt,
      searchKey(searchText), '{}', content
    FROM approvals_1;

  CREATE TABLE answers (
    approvalId TEXT NOT NULL REFERENCES approvals (id) ON DELETE CASCADE ON UPDATE CASCADE,
    round INTEGER NOT NULL,
    via TEXT NOT NULL,
    verdict TEXT NOT NULL,
    by TEXT,
    at INTEGER NOT NULL,
    parts TEXT NOT NULL,
    UNIQUE (approvalId, round, via)
  ) STRICT;
  INSERT INTO answers SELECT approvalId, round, via, verdict, by, at, '{}' FROM answers_1 ORDER BY rowid;

  DROP TABLE answers_1;
  DROP TABLE approvals_1;
  CREATE INDEX approvals_by_settled ON approvals (settledAt);
  CREATE INDEX notices_by_settled ON approvals (settledAt) WHERE status = 'notice';
  CREATE INDEX approvals_by_request ON approvals (boxId, remoteId);

  -- Answers that were withdrawn or have had their turn, so that a late copy of one is refused.
  CREATE TABLE spent_answers (
    answerKey TEXT PRIMARY KEY,
    approvalId TEXT NOT NULL REFERENCES approvals (id) ON DELETE CASCADE ON UPDATE CASCADE
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX spent_answers_by_approval ON spent_answers (approvalId);

  CREATE TABLE rules (
    id TEXT PRIMARY KEY,
    boxId TEXT NOT NULL,
    sessionId TEXT NOT NULL,
    scope TEXT NOT NULL,
    label TEXT NOT NULL,
    command TEXT,
    deviceId TEXT NOT NULL REFERENCES devices ON DELETE CASCADE,
    expiresAt INTEGER NOT NULL,
    endedAt INTEGER,
    UNIQUE (boxId, sessionId, scope)
  ) STRICT;

  ALTER TABLE turns ADD COLUMN images INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE buttons ADD COLUMN answers TEXT;

  -- boxes/desk/tables.ts says what the desk's columns mean.
  ALTER TABLE desk_questions ADD COLUMN leaseMs INTEGER;
  ALTER TABLE desk_questions ADD COLUMN claimBy INTEGER;
  ALTER TABLE desk_questions ADD COLUMN answer TEXT;
  ALTER TABLE desk_questions ADD COLUMN attachedBytes INTEGER NOT NULL DEFAULT 0;
  -- Apart from its question, which is read at every renewal of a lease.
  CREATE TABLE desk_bodies (
    questionId TEXT PRIMARY KEY REFERENCES desk_questions ON DELETE CASCADE,
    json TEXT NOT NULL
  ) STRICT;
  CREATE INDEX desk_questions_by_asker ON desk_questions (askerId, status, attachedBytes) WHERE status = 'pending';
  CREATE INDEX desk_questions_by_task ON desk_questions (taskId, status) WHERE status = 'pending';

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

  -- In format 1 only the oldest passkey can have been enrolled with nobody vouching for it. Under a policy it is
  -- in use, and may as well have come from "nod passkey invite", so it goes on counting.
  ALTER TABLE passkeys ADD COLUMN confirmed INTEGER NOT NULL DEFAULT 1;
  UPDATE passkeys SET confirmed = 0
  WHERE id = (SELECT id FROM passkeys ORDER BY createdAt, rowid LIMIT 1)
    AND deviceId IN (SELECT id FROM devices WHERE role <> 'owner')
    AND NOT EXISTS (SELECT 1 FROM settings WHERE name = 'passkeyPolicy' AND value <> '"off"');

  -- The draft is the message that the agent is writing, as last saved.
  CREATE TABLE acp_sessions (
    boxId TEXT NOT NULL REFERENCES boxes ON DELETE CASCADE,
    id TEXT NOT NULL,
    live INTEGER NOT NULL,
    updatedAt INTEGER NOT NULL,
    record TEXT NOT NULL,
    draft TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (boxId, id)
  ) STRICT;

  CREATE TABLE acp_entries (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    boxId TEXT NOT NULL,
    sessionId TEXT NOT NULL,
    entry TEXT NOT NULL,
    FOREIGN KEY (boxId, sessionId) REFERENCES acp_sessions ON DELETE CASCADE
  ) STRICT;
  CREATE INDEX acp_entries_by_session ON acp_entries (boxId, sessionId);

  -- The box that flags name has no row in boxes, so these tables cannot refer to one.
  -- tole's own sessions. A thread is the one session that people see, and has the id of its first.
  CREATE TABLE tole_sessions (
    boxId TEXT NOT NULL,
    id TEXT NOT NULL,
    threadId TEXT NOT NULL,
    position INTEGER NOT NULL DEFAULT 0,
    folder TEXT,
    planMode INTEGER NOT NULL DEFAULT 0,
    owesContext INTEGER NOT NULL DEFAULT 0,
    goal TEXT,
    earlierUsage TEXT,
    PRIMARY KEY (boxId, id)
  ) STRICT;
  CREATE INDEX tole_sessions_by_thread ON tole_sessions (boxId, threadId, position);
  INSERT INTO tole_sessions (boxId, id, threadId, folder, planMode)
    SELECT boxId, id, id, record ->> 'folder', coalesce(record ->> 'planMode', 0) FROM sessions
    WHERE CASE WHEN json_valid(record) THEN record ->> 'folder' IS NOT NULL END;

  -- Allows that were posted, until tole is seen to have them.
  CREATE TABLE tole_allows (
    boxId TEXT NOT NULL,
    remoteId TEXT NOT NULL,
    by TEXT NOT NULL,
    PRIMARY KEY (boxId, remoteId)
  ) STRICT, WITHOUT ROWID;

  ALTER TABLE turns ADD COLUMN wrote TEXT;

  -- push/quiet-times.ts says what the columns mean.
  CREATE TABLE push_quiet (
    deviceId TEXT PRIMARY KEY REFERENCES devices ON DELETE CASCADE,
    pausedUntil INTEGER NOT NULL,
    hours TEXT NOT NULL,
    resumedUntil INTEGER NOT NULL
  ) STRICT;
  ALTER TABLE push_sent ADD COLUMN isListed INTEGER NOT NULL DEFAULT 0;

  ALTER TABLE sessions ADD COLUMN searchTitle TEXT NOT NULL DEFAULT '';
  UPDATE sessions SET searchTitle = searchKey(coalesce(record ->> 'title', '')) WHERE json_valid(record);
  CREATE INDEX approvals_by_session ON approvals (boxId, sessionId);

  -- Which runs of three characters each settled approval has. inbox/search.ts says how it is used.
  CREATE VIRTUAL TABLE search_index USING fts5 (
    text, tokenize = 'trigram case_sensitive 1', detail = none, content = '', contentless_delete = 1
  );
  CREATE VIEW searchable AS
    SELECT seq, approvals.boxId, sessionId, searchText || ' ' || coalesce(searchTitle, '') AS text
    FROM approvals LEFT JOIN sessions ON sessions.boxId = approvals.boxId AND sessions.id = sessionId
    WHERE settledAt IS NOT NULL;
  INSERT INTO search_index (rowid, text) SELECT seq, text FROM searchable;

  CREATE TRIGGER index_new_approval AFTER INSERT ON approvals WHEN new.settledAt IS NOT NULL BEGIN ${reindex('seq = new.seq')}
  END;
  CREATE TRIGGER index_changed_approval AFTER UPDATE ON approvals WHEN new.settledAt IS NOT NULL BEGIN ${reindex('seq = new.seq')}
  END;
  CREATE TRIGGER index_deleted_approval AFTER DELETE ON approvals BEGIN
    DELETE FROM search_index WHERE rowid = old.seq;
  END;
  CREATE TRIGGER index_new_session AFTER INSERT ON sessions WHEN new.searchTitle <> '' BEGIN ${reindex('boxId = new.boxId AND sessionId = new.id')}
  END;
  CREATE TRIGGER index_renamed_session AFTER UPDATE ON sessions WHEN new.searchTitle <> old.searchTitle BEGIN ${reindex('boxId = new.boxId AND sessionId = new.id')}
  END;
`;
