import type { Role } from '#protocol/roles.ts';
import type { Session } from '#protocol/session.ts';

/** A terminal's title and latest line come from its conversation. */
const withoutWords = (session: Session): Session =>
  session.ownersOnly ? { ...session, title: null, latest: null } : session;

/** A reply, with each session as this reader may see it. The relay's own terminal, which has no role, sees all. */
export function withSessionsFor(reply: unknown, role: Role | undefined): unknown {
  if (role === 'owner' || !role) return reply;
  const { session, sessions } = (reply ?? {}) as { session?: Session; sessions?: Session[] };
  if (session) return { ...(reply as object), session: withoutWords(session) };
  return Array.isArray(sessions) ? { ...(reply as object), sessions: sessions.map(withoutWords) } : reply;
}
