import type { Approval } from '../../server-push-relay/protocol/approval.ts';
import { isOpen } from '../../server-push-relay/protocol/outcome.ts';
import { getAccount, isPairedWith } from './account.ts';
import { hasArrived, sameRecord } from './apply-state.ts';
import { announceChange } from './changes.ts';
import { advanceCursor, getCursor, relayTime } from './cursor.ts';
import { type OutboxEntry, read, type Transaction, write } from './database.ts';
import { postDecision } from './post-decision.ts';
import { whyTooOld } from './shelf-life.ts';

const attempts = new Map<string, Promise<boolean>>();

async function finish(tx: Transaction, { approvalId, decision }: OutboxEntry, note: string | null) {
  await tx.objectStore('outbox').delete(approvalId);
  if (note) await tx.objectStore('notes').put({ approvalId, decision, text: note });
}

/** Puts the entry in `state`, unless it is too old: then it is dropped with a note, and the result is false. */
async function keepIfFresh(tx: Transaction, entry: OutboxEntry, state: OutboxEntry['state']) {
  const cursor = await getCursor(tx);
  const tooOld = whyTooOld(entry, relayTime(cursor), cursor.clockOffset - entry.clockOffset);
  if (tooOld) await finish(tx, entry, (await hasArrived(tx, entry)) ? null : tooOld);
  else await tx.objectStore('outbox').put({ ...entry, state });
  return !tooOld;
}

export async function storeReply(tx: Transaction, replied: Approval, beforePost: Approval | undefined) {
  const cached = await tx.objectStore('approvals').get(replied.id);
  // A poll that landed during the post may be newer than the reply, and no delta would repeat it.
  if (cached && !sameRecord(cached, beforePost) && (isOpen(replied) || !isOpen(cached))) return;
  await tx.objectStore('approvals').put(replied, replied.id);
  await advanceCursor(tx);
}

async function attempt(approvalId: string) {
  const claimed = await write(async (tx) => {
    const entry = await tx.objectStore('outbox').get(approvalId);
    if (!entry || !(await keepIfFresh(tx, entry, 'sending'))) return null;
    const { token } = await getAccount(tx);
    return { entry, token, cached: await tx.objectStore('approvals').get(approvalId) };
  });
  announceChange({});
  if (!claimed) return true;

  const { entry, token, cached } = claimed;
  const answer = await postDecision(entry, token);
  await write(async (tx) => {
    if (!(await isPairedWith(tx, token))) return;
    if (answer?.approval) await storeReply(tx, answer.approval, cached);
    await (answer ? finish(tx, entry, answer.refusal) : keepIfFresh(tx, entry, 'queued'));
  });
  announceChange({ approvals: [approvalId] });
  return answer !== null;
}

/** Tries to send one stored decision, or joins the try under way. False when it must be tried again. */
export function deliver(approvalId: string) {
  const running = attempts.get(approvalId) ?? attempt(approvalId).finally(() => attempts.delete(approvalId));
  attempts.set(approvalId, running);
  return running;
}

/** Sends side by side and waits for none, so a slow decision delays neither another nor the next poll. */
export async function startFlush() {
  const approvalIds = await read((tx) => tx.objectStore('outbox').getAllKeys());
  void Promise.allSettled(approvalIds.map(deliver));
}

export const attemptsFinished = () => Promise.allSettled(attempts.values());

/** Without the network: drops allows that are too old, and queues again what a killed worker was sending. */
export async function reviewOutbox() {
  await write(async (tx) => {
    for (const entry of await tx.objectStore('outbox').getAll()) {
      if (!attempts.has(entry.approvalId)) await keepIfFresh(tx, entry, 'queued');
    }
  });
  announceChange({});
}
