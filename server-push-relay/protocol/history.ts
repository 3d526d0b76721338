import * as z from 'zod/mini';
import { Verdict } from './answer.ts';
import { Approval } from './approval.ts';

export const GivenAnswer = z.extend(
  z.pick(Approval, { note: true, answers: true, mode: true, rule: true, inTerminal: true }),
  {
    verdict: Verdict,
    by: z.nullable(z.string()),
    /** Whose device that was, if it had a person's name. */
    person: z.optional(z.string()),
    /** Why an allow stopped counting towards `approvalsNeeded`. */
    lapsed: z.optional(z.string()),
    via: z.string(),
    at: z.number(),
  },
);
export type GivenAnswer = z.infer<typeof GivenAnswer>;

export const HistoryItem = z.extend(z.omit(Approval, { answers: true }), {
  /**
   * Every answer that was accepted, oldest first: also one that the box refused or never got. What each said to the
   * questions is in its own `answers`.
   */
  answers: z.array(GivenAnswer),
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
