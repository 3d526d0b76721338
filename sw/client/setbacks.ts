import type { Approval } from '#protocol/approval.ts';
import { announceChange } from './changes.ts';
import { type Transaction, write } from './database.ts';
import { didNotCount, endedUnconfirmed } from './setback-words.ts';

const wholeAnswerIn = ({ digest, verdict, note, answers }: Approval) =>
  JSON.stringify([digest, verdict, note, answers]);

/** Tells of an answer that the relay took from this device, and that has since come to nothing. */
export async function recordIfOverturned(
  tx: Transaction,
  deviceId: string,
  before: Approval,
  after: Approval,
) {
  const { id: approvalId, verdict: decision } = before;
  if (before.status !== 'sending' || before.answeredByDeviceId !== deviceId || !decision || before.rule)
    return;
  const isHonoured = after.answeredByDeviceId === deviceId || wholeAnswerIn(after) === wholeAnswerIn(before);
  const text = isHonoured ? endedUnconfirmed(decision, after) : didNotCount(decision);
  // The outbox is about to learn the same from the relay, or is the cause.
  if (!text || (await tx.objectStore('outbox').count(approvalId))) return;
  await tx.objectStore('notes').put({ approvalId, decision, text });
}

export async function dismissSetback(approvalId: string) {
  await write((tx) => tx.objectStore('notes').delete(approvalId));
  announceChange({});
}
