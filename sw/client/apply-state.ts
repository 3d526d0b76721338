import { sessionKey } from '../../server-push-relay/protocol/keys.ts';
import type { State } from '../../server-push-relay/protocol/state.ts';
import { getAccount } from './account.ts';
import type { ChangedKeys } from './changes.ts';
import { advanceCursor } from './cursor.ts';
import type { DecisionNote, Transaction } from './database.ts';
import { readRecords } from './snapshot.ts';

export const sameRecord = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);

type Writable<T> = Parameters<typeof readRecords<T>>[0] & {
  put(record: T, key: string): Promise<unknown>;
  delete(key: string): Promise<void>;
};

/** Writes only what differs. With no `removed`, `incoming` is everything, and the rest goes. */
async function applyRecords<T>(store: Writable<T>, incoming: Map<string, T>, removed?: string[]) {
  const held = new Map((await readRecords(store, removed && [...incoming.keys()])).entries);
  const changed = [...incoming].filter(([key, record]) => !sameRecord(held.get(key), record));
  const gone = (removed ?? [...held.keys()]).filter((key) => !incoming.has(key));
  await Promise.all([
    ...changed.map(([key, record]) => store.put(record, key)),
    ...gone.map((key) => store.delete(key)),
  ]);
  return [...changed.map(([key]) => key), ...gone];
}

/** True when the relay holds this very answer, as it does when only the reply to it was lost. */
export async function hasArrived(tx: Transaction, { approvalId, decision }: Omit<DecisionNote, 'text'>) {
  const [{ device }, approval] = await Promise.all([
    getAccount(tx),
    tx.objectStore('approvals').get(approvalId),
  ]);
  return (
    approval?.answeredByDeviceId === device.id &&
    approval.verdict === decision &&
    ['sending', decision === 'allow' ? 'approved' : 'denied'].includes(approval.status)
  );
}

async function dropOutdatedNotes(tx: Transaction, changedIds: string[]) {
  for (const note of await tx.objectStore('notes').getAll()) {
    if (!changedIds.includes(note.approvalId)) continue;
    const gone = (await tx.objectStore('approvals').count(note.approvalId)) === 0;
    if (gone || (await hasArrived(tx, note))) await tx.objectStore('notes').delete(note.approvalId);
  }
}

/** Stores a whole state or a delta. */
export async function applyState(tx: Transaction, state: State, receivedAt: number): Promise<ChangedKeys> {
  const [approvals, sessions] = await Promise.all([
    applyRecords(
      tx.objectStore('approvals'),
      new Map(state.approvals.map((approval) => [approval.id, approval])),
      state.removed?.approvals,
    ),
    applyRecords(
      tx.objectStore('sessions'),
      new Map(state.sessions.map((session) => [sessionKey(session.boxId, session.id), session])),
      state.removed?.sessions,
    ),
    tx.objectStore('boxes').put(state.boxes, 'current'),
  ]);
  await dropOutdatedNotes(tx, approvals);
  await advanceCursor(tx, { rev: state.rev, syncedAt: state.now, clockOffset: state.now - receivedAt });
  return { approvals, sessions };
}
