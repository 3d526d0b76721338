import * as z from 'zod/mini';
import { RoleName } from './device.ts';
import { typedText } from './fields.ts';
import { Proof } from './gate.ts';
import { limits } from './limits.ts';

/** A device or agent from a backup, which may have been revoked since. It has no access until an owner confirms it. */
export const Unconfirmed = z.object({
  id: z.string(),
  kind: z.enum(['device', 'agent']),
  name: z.string(),
  /** Null for an agent. */
  role: z.nullable(RoleName),
});
export type Unconfirmed = z.infer<typeof Unconfirmed>;

export const UnconfirmedList = z.object({ unconfirmed: z.array(Unconfirmed) });
export type UnconfirmedList = z.infer<typeof UnconfirmedList>;

export const ConfirmRequest = z.extend(Proof, {
  ids: z.array(typedText(64)).check(z.minLength(1), z.maxLength(limits.devices + limits.agents)),
});
