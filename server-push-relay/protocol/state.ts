import * as z from 'zod/mini';
import { Approval } from './approval.ts';
import { BoxInfo } from './box.ts';
import { Session } from './session.ts';

export const State = z.object({
  rev: z.number(),
  now: z.number(),
  boxes: z.array(BoxInfo),
  sessions: z.array(Session),
  approvals: z.array(Approval),
  /** Whose the polling device is, if it has a person's name. */
  person: z.optional(z.string()),
  /** True while devices of more than one person are paired. */
  team: z.optional(z.boolean()),
  /**
   * Present only in answer to `delta=1`, and only when the relay still knows what changed since `after`.
   * `sessions` and `approvals` then hold the changed records alone. Sessions are removed by `sessionKey`.
   */
  removed: z.optional(z.object({ sessions: z.array(z.string()), approvals: z.array(z.string()) })),
});
export type State = z.infer<typeof State>;

export const StateQuery = z.object({
  after: z.optional(z.coerce.number().check(z.nonnegative())),
  wait: z.optional(z.coerce.number().check(z.nonnegative())),
  delta: z.optional(z.stringbool()),
});

/** `instance` is new at each start, and tells this relay from anything else that answers at its address. */
export const Health = z.object({ status: z.string(), instance: z.string() });

export const RelayInfo = z.object({
  instance: z.string(),
  publicUrl: z.string(),
  vapidSubject: z.string(),
  acceptedByApple: z.boolean(),
  /** Why the tunnel of `--reach` is down, with the fix. */
  reachProblem: z.optional(z.string()),
  /** Why its machine could not be kept awake, when that was last needed. */
  sleepProblem: z.optional(z.string()),
});
export type RelayInfo = z.infer<typeof RelayInfo>;
