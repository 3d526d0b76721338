import type { Approval } from '../../server-push-relay/protocol/approval.ts';
import { callRelay, getAccount, isPairedWith } from './account.ts';
import { announceChange } from './changes.ts';
import { read, write } from './database.ts';
import { storeReply } from './delivery.ts';
import { ClientError } from './errors.ts';
import { notTheRelay } from './http.ts';
import { decisionPath } from './post-decision.ts';
import { readApprovalReply } from './replies.ts';

/** Never queued, since a passkey's challenge is good once and briefly. Rejects while the relay wants a passkey. */
export async function allowGated(approvalId: string, digest: string, passkey?: unknown) {
  const [{ token }, cached] = await read((tx) =>
    Promise.all([getAccount(tx), tx.objectStore('approvals').get(approvalId)]),
  );

  async function record(approval: Approval, refusal?: string) {
    await write(async (tx) => {
      if (!(await isPairedWith(tx, token))) return;
      await storeReply(tx, approval, cached);
      const notes = tx.objectStore('notes');
      await (refusal
        ? notes.put({ approvalId, decision: 'allow', text: refusal })
        : notes.delete(approvalId));
    });
    announceChange({ approvals: [approvalId] });
  }

  try {
    const body = { decision: 'allow', digest, via: 'app', passkey };
    const reply = readApprovalReply(await callRelay('POST', decisionPath(approvalId), { token, body }));
    if (!reply) throw notTheRelay();
    await record(reply.approval);
  } catch (error) {
    if (!(error instanceof ClientError) || error.code === 'passkey_required') throw error;
    const approval = readApprovalReply(error.reply)?.approval;
    if (!approval) throw error;
    await record(approval, error.message);
  }
}
