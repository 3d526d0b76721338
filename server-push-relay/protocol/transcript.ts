import * as z from 'zod/mini';

export const TranscriptEntry = z.object({
  /** Rises, with gaps. */
  seq: z.number(),
  id: z.string(),
  /** A `result` names its `call` here. */
  parentId: z.nullable(z.string()),
  at: z.nullable(z.number()),
  /** `note` is the box's own remark. `wait` is a stop for approval, not a failure. Only `assistant` is Markdown. */
  type: z.enum(['user', 'assistant', 'note', 'call', 'result', 'wait', 'error']),
  text: z.string(),
  /** True when `text` is only the start. */
  truncated: z.boolean(),
  tool: z.optional(z.string()),
  ok: z.optional(z.boolean()),
});
export type TranscriptEntry = z.infer<typeof TranscriptEntry>;

export const TranscriptPage = z.object({
  entries: z.array(TranscriptEntry),
  nextAfter: z.number(),
  hasMore: z.boolean(),
});
export type TranscriptPage = z.infer<typeof TranscriptPage>;

export const TranscriptQuery = z.object({
  after: z._default(z.coerce.number().check(z.nonnegative(), z.maximum(Number.MAX_SAFE_INTEGER)), 0),
  /** Seconds to wait for an entry before answering with none. */
  wait: z._default(z.coerce.number().check(z.nonnegative()), 0),
});
