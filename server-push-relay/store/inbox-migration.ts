/** The inbox's part of migration 2. */
export const inboxTables = `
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
    UNIQUE (boxId, sessionId, scope)
  ) STRICT;

  ALTER TABLE turns ADD COLUMN images INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE buttons ADD COLUMN answers TEXT;
`;
