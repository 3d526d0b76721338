import * as z from 'zod/mini';
import { ApprovalStatus } from './approval.ts';
import { typedText } from './fields.ts';
import { limits } from './limits.ts';

export const AskRequest = z.object({
  question: typedText(limits.questionChars),
  /** The same key finds the same question, so a retry never asks twice. */
  key: z.optional(typedText(limits.keyChars)),
  /** How long to hold the request before answering `pending`. */
  waitSeconds: z.optional(z.number().check(z.nonnegative())),
  /** When the question lapses even if its caller has died. */
  timeoutSeconds: z.optional(z.number().check(z.positive(), z.maximum(365 * 86_400))),
});
export type AskRequest = z.infer<typeof AskRequest>;

export const AskReply = z.object({
  key: z.string(),
  pending: z.boolean(),
  approved: z.boolean(),
  status: ApprovalStatus,
  answeredBy: z.nullable(z.string()),
});
export type AskReply = z.infer<typeof AskReply>;

export const WithdrawRequest = z.object({ key: typedText(limits.keyChars) });
