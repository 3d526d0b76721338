import * as z from 'zod/mini';

export const TranscriptEntry = z.object({
  /** Rises, with gaps. */
  seq: z.number(),
  id: z.string(),
  /** A `result` names its `call` here. */
  parentId: z.nullable(z.string()),
  at: z.nullable(z.number()),
  /** `note` is the box's own remark. `wait` is a stop for approval, not a failure. Only `assistant` is Markdown. A `plan` replaces the one before. */
  type: z.enum(['user', 'assistant', 'note', 'call', 'result', 'wait', 'error', 'plan']),
  text: z.string(),
  /** True when `text` is only the start. */
  truncated: z.boolean(),
  tool: z.optional(z.string()),
  ok: z.optional(z.boolean()),
  /** On a `call` whose text is a unified diff. */
  format: z.optional(z.literal('diff')),
  steps: z.optional(
    z.array(z.object({ text: z.string(), status: z.enum(['pending', 'in_progress', 'completed']) })),
  ),
});
export type TranscriptEntry = z.infer<typeof TranscriptEntry>;

export const TranscriptPage = z.object({
  entries: z.array(TranscriptEntry),
  nextAfter: z.number(),
  hasMore: z.boolean(),
  /**
   * The answer that is being written after `nextAfter`, which will come whole as an entry. `text` goes on from the
   * first `from` characters, which the caller said that it has.
   */
  streaming: z.optional(z.object({ from: z.number(), text: z.string() })),
});
export type TranscriptPage = z.infer<typeof TranscriptPage>;

export const TranscriptQuery = z.object({
  after: z._default(z.coerce.number().check(z.nonnegative(), z.maximum(Number.MAX_SAFE_INTEGER)), 0),
  /** How many characters of `streaming` the caller has. Left out, only whole entries end a wait. */
  streamed: z.optional(z.coerce.number().check(z.nonnegative())),
  /** Seconds to wait for an entry before answering with none. */
  wait: z._default(z.coerce.number().check(z.nonnegative()), 0),
});
export type TranscriptPlace = Omit<z.infer<typeof TranscriptQuery>, 'wait'>;
