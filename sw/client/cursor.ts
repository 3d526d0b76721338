import type { Cursor, Transaction } from './database.ts';

const NEVER_SYNCED: Cursor = { rev: null, generation: 0, syncedAt: null, clockOffset: 0 };

export const getCursor = async (tx: Transaction<IDBTransactionMode>) =>
  (await tx.objectStore('cursor').get('current')) ?? NEVER_SYNCED;

/** Records a write to the cache, which makes every poll that began before it out of date. */
export async function advanceCursor(tx: Transaction, moved: Partial<Cursor> = {}) {
  const cursor = await getCursor(tx);
  await tx.objectStore('cursor').put({ ...cursor, ...moved, generation: cursor.generation + 1 }, 'current');
}

export const relayTime = ({ clockOffset }: Cursor) => Date.now() + clockOffset;
