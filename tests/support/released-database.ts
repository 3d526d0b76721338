import { join } from 'node:path';
import { migrations } from '../../server-push-relay/store/migrations.ts';
import { Database } from '../../server-push-relay/store/sqlite.ts';
import { sha256 } from '../../server-push-relay/system/secrets.ts';
import { tempDir } from './temp.ts';

/** A data directory in format 1 that holds these rows, by table. */
export function releasedDatabase(tables: Record<string, object[]>) {
  const data = tempDir();
  const db = new Database(join(data, 'nod.db'));
  db.exec(migrations[0]);
  db.pragma('user_version = 1');
  for (const [table, rows] of Object.entries(tables)) {
    for (const row of rows) {
      const columns = Object.keys(row);
      db.prepare(`INSERT INTO ${table} (${columns}) VALUES (${columns.map((name) => `@${name}`)})`).run(row);
    }
  }
  db.close();
  return data;
}

/** Its token is its id. */
export const deviceRow = (id: string, role: string, name = id) => ({
  ...{ id, name, role },
  ...{ tokenHash: sha256(id), pairedAt: 1 },
});
