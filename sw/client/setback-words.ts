import type { Verdict } from '#protocol/answer.ts';
import type { Approval } from '#protocol/approval.ts';
import type { SetbackNews } from './database.ts';

export const nameOf = (decision: Verdict) => (decision === 'allow' ? 'approval' : 'denial');

export const didNotCount = (decision: Verdict, why?: string | null): SetbackNews => ({
  text: [`Your ${nameOf(decision)} did not count.`, why].filter(Boolean).join(' '),
  isLoss: true,
});

/** For an approval that ended with this verdict already posted to the box. Its `reason` says what is known of that. */
export const endedUnconfirmed = (decision: Verdict, approval: Approval): SetbackNews | null =>
  approval.verdict === decision && (approval.status === 'withdrawn' || approval.status === 'expired')
    ? { text: `The request ended before your ${nameOf(decision)} was confirmed.` }
    : null;
