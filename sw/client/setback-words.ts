import type { Verdict } from '#protocol/answer.ts';

export const nameOf = (decision: Verdict) => (decision === 'allow' ? 'approval' : 'denial');

export const didNotCount = (decision: Verdict, why?: string | null) =>
  [`Your ${nameOf(decision)} did not count.`, why].filter(Boolean).join(' ');

/** Other setbacks are about an answer that may well have counted, such as one that was too late to withdraw. */
export const tellsOfLoss = (setback: string) => /^Your \w+ did not count/.test(setback);
