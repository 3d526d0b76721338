/** What a tole box keeps, as part of migration 2. The box that flags name has no row in `boxes` to refer to. */
export const toleTables = `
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
`;
