import * as z from 'zod/mini';
import { orNull, words } from '../../boxes/lenient.ts';

const id = z.string();
const OfSession = z.object({ sessionID: id });
const Replied = z.object({ requestID: id });
const Info = z.object({ info: z.object({ id, parentID: words, title: words }) });

export const PermissionAsked = z.object({
  id,
  sessionID: id,
  permission: z.catch(z.string(), 'tool'),
  patterns: z.optional(z.unknown()),
  metadata: z.catch(z.record(z.string(), z.unknown()), {}),
  /** Added by the plugin: the tool call that asks, where it can tell which. */
  call: orNull(z.object({ tool: z.string(), input: z.unknown() })),
});
export type PermissionAsked = z.infer<typeof PermissionAsked>;

const line = <Type extends string, Properties>(type: Type, properties: z.ZodMiniType<Properties>) =>
  z.object({ type: z.literal(type), properties });

/** What the plugin sends, one a line. The names with a dot are OpenCode's own events. */
const Line = z.discriminatedUnion('type', [
  line('permission.asked', PermissionAsked),
  line('permission.replied', z.extend(Replied, { sessionID: id, reply: z.string() })),
  line('question.asked', z.object({ id, sessionID: id, questions: z.unknown() })),
  line('question.replied', Replied),
  line('question.rejected', z.extend(Replied, OfSession.shape)),
  line('session.created', Info),
  line('session.updated', Info),
  line('session.deleted', Info),
  line('session.status', z.extend(OfSession, { status: z.object({ type: z.string() }) })),
  line(
    'session.error',
    z.extend(OfSession, {
      error: orNull(z.object({ name: words, data: orNull(z.object({ message: words })) })),
    }),
  ),
  line('message.part.updated', z.object({ part: z.extend(OfSession, { type: z.string(), text: words }) })),
  line('prompted', z.extend(OfSession, { text: z.string() })),
  line('posted', z.extend(Replied, { ok: z.boolean() })),
]);
export type Line = z.infer<typeof Line>;

export function readLine(text: string): Line | undefined {
  try {
    return Line.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** What the plugin is to post to OpenCode. It answers with `posted`. */
export interface Post {
  requestID: string;
  url: string;
  body?: object;
}
