import * as z from 'zod/mini';

const TimeOfDay = z.pipe(
  z.string().check(z.trim(), z.regex(/^([01]?\d|2[0-3]):[0-5]\d$/, 'must be a time of day, such as 22:00')),
  z.transform((time) => time.padStart(5, '0')),
);

function isZone(timeZone: string) {
  try {
    return !!new Intl.DateTimeFormat('en-GB', { timeZone });
  } catch {
    return false;
  }
}

/** Kept as given: a device compares it with its own, and runtimes differ on a zone's proper name. */
const TimeZone = z
  .string()
  .check(z.trim(), z.maxLength(64), z.refine(isZone, 'must be a time zone, such as Europe/Berlin'));

export const QuietHours = z.object({ from: z.string(), to: z.string(), timeZone: z.string() });
export type QuietHours = z.infer<typeof QuietHours>;

export const QuietStatus = z.object({
  hours: z.nullable(QuietHours),
  /** Null while the device is being notified. `until` is null for a pause that only a person ends. */
  paused: z.nullable(z.object({ by: z.enum(['pause', 'hours']), until: z.nullable(z.number()) })),
});
export type QuietStatus = z.infer<typeof QuietStatus>;

export const QuietRequest = z.object({
  /** Left out, it is the caller. */
  deviceId: z.optional(z.string().check(z.maxLength(64))),
  /** `morning` is the next 07:00. `off` also ends quiet hours that are under way, for this once. */
  pause: z.optional(z.enum(['hour', 'morning', 'indefinite', 'off'])),
  /** Every day. Null removes them. */
  hours: z.optional(z.nullable(z.object({ from: TimeOfDay, to: TimeOfDay }))),
  /** Needed with `morning` and `hours`. Quiet hours that are already set move to it. */
  timeZone: z.optional(TimeZone),
});
export type QuietRequest = z.infer<typeof QuietRequest>;
