import * as z from 'zod/mini';
import { figure, orNull, RemoteId, words } from '../lenient.ts';

const anything = z.optional(z.unknown());
export const cents = orNull(z.number().check(z.nonnegative()));

/** Every kind of event in one shape, since any field but `seq` may be missing or odd. */
const LogEvent = z.object({
  seq: z.int().check(z.positive()),
  ...{ at: words, prev: words, type: words, task: orNull(RemoteId) },
  spec: orNull(z.object({ title: words, prompt: words, budgetCents: figure })),
  ...{ state: words, error: words, summary: words, text: words, data: anything },
  ...{ approval: anything, id: words, approved: orNull(z.boolean()), by: words },
  ...{ key: words, tool: words, input: anything, ok: orNull(z.boolean()), output: anything, cents },
  ...{ host: words, track: words },
});
export type LogEvent = z.infer<typeof LogEvent>;

export const readEvent = (raw: unknown): LogEvent | undefined => LogEvent.safeParse(raw).data;

/** A time from the box, whose clock may run ahead of the relay's. */
export function timeOf(at: string | null, now: number): number {
  const time = Date.parse(at ?? '');
  return Number.isNaN(time) ? now : Math.min(time, now);
}
