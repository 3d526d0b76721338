import type { Verdict } from '#protocol/answer.ts';
import type { Approval } from '#protocol/approval.ts';

export const nameOf = (decision: Verdict) => (decision === 'allow' ? 'approval' : 'denial');

export const didNotCount = (decision: Verdict, why?: string | null) =>
  [`Your ${nameOf(decision)} did not count.`, why].filter(Boolean).join(' ');

/** For an approval that ended with this verdict already posted to the box. Its `reason` says what is known of that. */
export const endedUnconfirmed = (decision: Verdict, approval: Approval) =>
  approval.verdict === decision && (approval.status === 'withdrawn' || approval.status === 'expired')
    ? `The request ended before your ${nameOf(decision)} was confirmed.`
    : null;

/** Other setbacks are about an answer that may well have counted, such as one that was too late to withdraw. */
export const tellsOfLoss = (setback: string) => /^Your \w+ did not count/.test(setback);
