/**
 * The devices' part of migration 2. In format 1 only the oldest passkey can have been enrolled with nobody vouching
 * for it. Under a policy it is in use, and may as well have come from `nod passkey invite`, so it goes on counting.
 */
export const deviceTables = `
  ALTER TABLE passkeys ADD COLUMN confirmed INTEGER NOT NULL DEFAULT 1;
  UPDATE passkeys SET confirmed = 0
  WHERE id = (SELECT id FROM passkeys ORDER BY createdAt, rowid LIMIT 1)
    AND deviceId IN (SELECT id FROM devices WHERE role <> 'owner')
    AND NOT EXISTS (SELECT 1 FROM settings WHERE name = 'passkeyPolicy' AND value <> '"off"');
`;
