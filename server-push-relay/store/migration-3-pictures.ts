export const addPictures = `
  CREATE TABLE pictures (
    id TEXT PRIMARY KEY,
    boxId TEXT NOT NULL,
    sessionId TEXT NOT NULL,
    mimeType TEXT NOT NULL,
    data BLOB NOT NULL,
    FOREIGN KEY (boxId, sessionId) REFERENCES sessions ON DELETE CASCADE
  ) STRICT;
  CREATE INDEX pictures_by_session ON pictures (boxId, sessionId);
`;
