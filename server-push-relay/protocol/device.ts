import * as z from 'zod/mini';
import { typedText } from './fields.ts';
import { limits } from './limits.ts';
import { roles } from './roles.ts';

export const RoleName = z.enum(roles);

export const Device = z.object({ id: z.string(), name: z.string(), role: RoleName });
export type Device = z.infer<typeof Device>;

export const PushStatus = z.object({
  endpointHost: z.string(),
  /** False once the push service has said that the subscription is gone. */
  active: z.boolean(),
  lastAttemptAt: z.nullable(z.number()),
  /** Null when the last push was accepted. */
  lastError: z.nullable(z.string()),
});
export type PushStatus = z.infer<typeof PushStatus>;

export const Preferences = z.object({
  /** Push when a turn that Nod started or resumed finishes or fails. */
  turnPushes: z.boolean(),
});
export type Preferences = z.infer<typeof Preferences>;
export const PreferencesRequest = z.partial(Preferences);

export const DeviceDetails = z.extend(Device, {
  preferences: Preferences,
  pairedAt: z.number(),
  lastSeenAt: z.nullable(z.number()),
  push: z.nullable(PushStatus),
});
export type DeviceDetails = z.infer<typeof DeviceDetails>;

export const DeviceList = z.object({ devices: z.array(DeviceDetails) });
export type DeviceList = z.infer<typeof DeviceList>;

export const Me = z.object({ device: DeviceDetails, vapidPublicKey: z.string(), version: z.string() });
export type Me = z.infer<typeof Me>;

export const PairRequest = z.object({ code: typedText(64), name: typedText(limits.nameChars) });
export const PairReply = z.object({ token: z.string(), device: Device });
export type PairReply = z.infer<typeof PairReply>;

export const PairingCodeRequest = z.object({ role: z._default(RoleName, 'owner') });
export const PairingCode = z.object({ code: z.string(), url: z.string(), expiresAt: z.number() });
export type PairingCode = z.infer<typeof PairingCode>;
