import * as z from 'zod/mini';

/** Null is unknown, never zero. */
const figure = z.nullable(z.number());

/** One request to the model, in characters. The prefix is the system prompt plus the tools. */
const RequestSize = z.object({
  prefix: figure,
  system: figure,
  tools: figure,
  history: figure,
  messages: figure,
});

export const TurnUsage = z.object({
  turn: z.number(),
  steps: figure,
  inputTokens: figure,
  outputTokens: figure,
  cacheReadTokens: figure,
  cacheWriteTokens: figure,
  reasoningTokens: figure,
  costUsd: figure,
});
export type TurnUsage = z.infer<typeof TurnUsage>;

export const Usage = z.object({
  /** When the relay read it. */
  at: z.number(),
  model: z.nullable(z.string()),
  effort: z.nullable(z.string()),
  contextUsed: figure,
  contextWindow: figure,
  steps: figure,
  promptTokens: figure,
  completionTokens: figure,
  reasoningTokens: figure,
  cachedTokens: figure,
  /** Of the whole session, from an agent that does not give it by turn. */
  costUsd: z.optional(z.number()),
  /** From 0 to 1. */
  cacheHitRate: figure,
  requestSize: z.nullable(
    z.object({ first: z.nullable(RequestSize), last: z.nullable(RequestSize), historyGrowthPerStep: figure }),
  ),
  turns: z.array(TurnUsage),
  /** Turns whose tokens are not known, as after a restart during one. The totals are then a floor. */
  turnsLeftOut: z.optional(z.number()),
});
export type Usage = z.infer<typeof Usage>;
