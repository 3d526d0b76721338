import * as z from 'zod/mini';

export const SessionState = z.enum(['needs_you', 'running', 'idle', 'ended']);
export type SessionState = z.infer<typeof SessionState>;

export const Session = z.object({
  /** The box's own id: unique only together with `boxId`. */
  id: z.string(),
  boxId: z.string(),
  title: z.nullable(z.string()),
  state: SessionState,
  updatedAt: z.number(),
});
export type Session = z.infer<typeof Session>;
