import * as z from 'zod/mini';

export const RuleName = z.object({ id: z.string(), label: z.string() });
export type RuleName = z.infer<typeof RuleName>;

/** A standing allow in one session. */
export const Rule = z.extend(RuleName, {
  boxId: z.string(),
  sessionId: z.string(),
  expiresAt: z.number(),
  /** The name of the device that made it. */
  madeBy: z.string(),
  /** The command that it allows, on a rule for one. It is untrusted text. */
  command: z.nullable(z.string()),
});
export type Rule = z.infer<typeof Rule>;

export const RuleList = z.object({ rules: z.array(Rule) });
export type RuleList = z.infer<typeof RuleList>;
