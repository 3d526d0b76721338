import * as z from 'zod/mini';

/**
 * `commits`: some are on no other branch. `in_use`: another session or a background job works there. `unknown`: git
 * could not read it, or would not remove it.
 */
export const WhyKept = z.enum([
  'uncommitted',
  'untracked',
  'ignored',
  'commits',
  'detached',
  'in_use',
  'unknown',
]);
export type WhyKept = z.infer<typeof WhyKept>;

export const SessionWorktree = z.object({
  path: z.string(),
  /** The branch that Nod made for it. */
  branch: z.string(),
  /** The folder that the session was asked to start in. */
  origin: z.string(),
  /** True once archiving has removed it. The session's next use makes it again. */
  removed: z.optional(z.boolean()),
  /** Why archiving left it in place. */
  kept: z.optional(z.array(WhyKept)),
});
export type SessionWorktree = z.infer<typeof SessionWorktree>;

export const WorktreeQuery = z.object({
  /** As in a request to start a session. */
  folder: z.optional(z.string().check(z.trim(), z.maxLength(4096))),
});

export const WorktreeOffer = z.object({
  /** Why a session in that folder can have no worktree. Null when it can. */
  problem: z.nullable(z.string()),
  /** The live sessions, of any box, that work in that checkout. */
  sharedWith: z.array(z.object({ boxId: z.string(), id: z.string() })),
});
export type WorktreeOffer = z.infer<typeof WorktreeOffer>;
