import type { Approval } from '#protocol/approval.ts';
import { isOpen } from '#protocol/outcome.ts';
import { getAccount } from './account.ts';
import { announceChange } from './changes.ts';
import { advanceCursor, getCursor } from './cursor.ts';
import { type Transaction, write } from './database.ts';
import { didNotCount, endedUnconfirmed } from './setback-words.ts';

const SECONDED_KEPT = 20;

const wholeAnswerIn = ({ id, digest, verdict, note, answers }: Approval) =>
  JSON.stringify([id, digest, verdict, note, answers]);

/** The same answer can be given again in a later round, which this device may have no part in. */
const secondedKey = (approval: Approval) => `${approval.answeredAt} ${wholeAnswerIn(approval)}`;

/** Tells of an answer that the relay took from this device, and that has since come to nothing. */
export async function recordIfOverturned(tx: Transaction, before: Approval, after: Approval) {
  const { id: approvalId, verdict: decision } = before;
  if (before.status !== 'sending' || !decision) return;
  const [{ device }, { seconded }] = await Promise.all([getAccount(tx), getCursor(tx)]);
  const wasFirst = before.answeredByDeviceId === device.id && !before.rule;
  if (!wasFirst && !seconded?.includes(secondedKey(before))) return;
  const isHonoured = after.answeredByDeviceId === device.id || wholeAnswerIn(after) === wholeAnswerIn(before);
  const news = isHonoured ? endedUnconfirmed(decision, after) : didNotCount(decision);
  // The outbox is about to learn the same from the relay, or is the cause.
  if (!news || (await tx.objectStore('outbox').count(approvalId))) return;
  await tx.objectStore('notes').put({ approvalId, decision, ...news });
}

/** For the reply to an answer that the relay took, which the box may yet overturn. */
export async function followAnswer(tx: Transaction, replied: Approval) {
  if (replied.status !== 'sending') return;
  const [{ device }, { seconded = [] }, cached] = await Promise.all([
    getAccount(tx),
    getCursor(tx),
    tx.objectStore('approvals').get(replied.id),
  ]);
  if (replied.answeredByDeviceId !== device.id)
    await advanceCursor(tx, { seconded: [...seconded, secondedKey(replied)].slice(-SECONDED_KEPT) });
  // A poll may have brought its end before this reply came.
  if (cached && !isOpen(cached)) await recordIfOverturned(tx, replied, cached);
}

export async function dismissSetback(approvalId: string) {
  await write((tx) => tx.objectStore('notes').delete(approvalId));
  announceChange({});
}
