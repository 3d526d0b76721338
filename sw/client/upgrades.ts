import type { IDBPDatabase, IDBPTransaction } from 'idb';
import { randomId } from './random-id.ts';

/** Untyped, since an upgrade meets the records of its own day, and not today's. */
type Upgrading = IDBPTransaction<unknown, string[], 'versionchange'>;

/** Upgrade n makes version n. Add to the end, raise `VERSION` in database.ts, and never edit one that has shipped. */
const upgrades: ((db: IDBPDatabase, tx: Upgrading) => unknown)[] = [
  (db) => {
    for (const name of ['account', 'signedOut', 'cursor', 'boxes', 'sessions'] as const)
      db.createObjectStore(name);
    db.createObjectStore('approvals').createIndex('status', 'status');
    db.createObjectStore('outbox', { keyPath: 'approvalId' });
    db.createObjectStore('notes', { keyPath: 'approvalId' });
    db.createObjectStore('views', { keyPath: 'key' });
    db.createObjectStore('details');
    db.createObjectStore('transcripts');
    db.createObjectStore('drafts').createIndex('editedAt', 'editedAt');
  },
  async (db, tx) => {
    db.createObjectStore('texts');
    // Format 1 did not record whether a queued answer had been tried.
    const outbox = tx.objectStore('outbox');
    for (const entry of await outbox.getAll()) await outbox.put({ ...entry, mayHaveArrived: true });
  },
  async (db, tx) => {
    db.createObjectStore('pictures');
    db.createObjectStore('changes');
    db.createObjectStore('rules');
    // Format 1 gave an answer no id, and format 2 left those as they were.
    const outbox = tx.objectStore('outbox');
    for (const entry of await outbox.getAll())
      if (!entry.answerId) await outbox.put({ ...entry, answerId: randomId() });
    // Until format 3, only a setback's words told of a loss.
    const setbacks = tx.objectStore('notes');
    for (const setback of await setbacks.getAll())
      if (/^Your \w+ did not count/.test(setback.text)) await setbacks.put({ ...setback, isLoss: true });
  },
];

export async function upgradeFrom(version: number, db: IDBPDatabase, tx: Upgrading) {
  for (const upgrade of upgrades.slice(version)) await upgrade(db, tx);
}
