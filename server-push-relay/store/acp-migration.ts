/** Part of migration 2. */
export const acpTables = `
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
`;
