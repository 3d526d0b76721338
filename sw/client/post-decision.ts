import type { Approval } from '../../server-push-relay/protocol/approval.ts';
import type { ErrorCode } from '../../server-push-relay/protocol/errors.ts';
import { callRelay } from './account.ts';
import type { OutboxEntry } from './database.ts';
import { ClientError } from './errors.ts';
import { readApprovalReply } from './replies.ts';

/** Refusals that come with no approval, and that no retry would change. */
const FINAL_CODES: string[] = ['invalid', 'forbidden', 'not_found'] satisfies ErrorCode[];

const NEEDS_PASSKEY = 'Your approval did not count: this needs a passkey. Confirm it in Nod.';

export const decisionPath = (approvalId: string) =>
  `api/approvals/${encodeURIComponent(approvalId)}/decision`;

interface Answer {
  approval: Approval | undefined;
  /** Why the decision does not stand. */
  refusal: string | null;
}

/** The relay's answer, or null when it gave none. It takes a repeat as the same decision, so a retry is safe. */
export async function postDecision(entry: OutboxEntry, token: string): Promise<Answer | null> {
  const { approvalId, decision, digest, via } = entry;
  const path = decisionPath(approvalId);
  try {
    const reply = readApprovalReply(
      await callRelay('POST', path, { token, body: { decision, digest, via } }),
    );
    return reply ? { approval: reply.approval, refusal: null } : null;
  } catch (error) {
    if (!(error instanceof ClientError)) throw error;
    const approval = readApprovalReply(error.reply)?.approval;
    if (error.code === 'passkey_required') return { approval, refusal: NEEDS_PASSKEY };
    return approval || FINAL_CODES.includes(error.code) ? { approval, refusal: error.message } : null;
  }
}
