import { getAccount } from './account.ts';
import { announceChange } from './changes.ts';
import { getCursor, relayTime } from './cursor.ts';
import { type OutboxEntry, write } from './database.ts';

export type Decision = Omit<OutboxEntry, 'decidedAt' | 'clockOffset' | 'state'>;

/** Stores a decision, replacing a queued one for that approval. One already on its way stands. */
export async function queueDecision(decision: Decision) {
  await write(async (tx) => {
    await getAccount(tx);
    const outbox = tx.objectStore('outbox');
    if ((await outbox.get(decision.approvalId))?.state === 'sending') return;
    const cursor = await getCursor(tx);
    const { clockOffset } = cursor;
    await outbox.put({ ...decision, decidedAt: relayTime(cursor), clockOffset, state: 'queued' });
    await tx.objectStore('notes').delete(decision.approvalId);
  });
  announceChange({});
}

/** False when the decision is on its way or has arrived. */
export async function withdrawDecision(approvalId: string) {
  const withdrawn = await write(async (tx) => {
    const queued = (await tx.objectStore('outbox').get(approvalId))?.state === 'queued';
    if (queued) await tx.objectStore('outbox').delete(approvalId);
    return queued;
  });
  announceChange({});
  return withdrawn;
}
