import * as z from 'zod/mini';
import { Approval, Verdict } from './approval.ts';

export const Answer = z.object({
  verdict: Verdict,
  by: z.nullable(z.string()),
  via: z.string(),
  at: z.number(),
});
export type Answer = z.infer<typeof Answer>;

export const HistoryItem = z.extend(Approval, {
  /** Every answer that was accepted, oldest first: also one that the box refused or never got. */
  answers: z.array(Answer),
});
export type HistoryItem = z.infer<typeof HistoryItem>;

export const HistoryItemReply = z.object({ approval: HistoryItem });
export type HistoryItemReply = z.infer<typeof HistoryItemReply>;

export const HistoryQuery = z.object({
  /** Words that must all appear, in any case and with or without accents, in anything that the card shows. */
  q: z._default(z.string().check(z.maxLength(200)), ''),
  before: z.optional(z.coerce.number().check(z.nonnegative())),
});

export const HistoryPage = z.object({
  /** Newest ask first, pending ones too. */
  approvals: z.array(HistoryItem),
  /** The `before` of the next page. */
  next: z.nullable(z.number()),
});
export type HistoryPage = z.infer<typeof HistoryPage>;
