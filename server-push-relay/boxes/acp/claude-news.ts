import * as z from 'zod/mini';
import { RemoteId, readable, words } from '../lenient.ts';
import { list } from './wire.ts';

/** ACP has no word for what these tell, so claude-agent-acp is asked to pass them on from Claude Code. */
export const CLAUDE_NEWS = '_claude/sdkMessage';
export const wantClaudeNews = {
  claudeCode: {
    emitRawSDKMessages: ['init', 'background_tasks_changed'].map((subtype) => ({ type: 'system', subtype })),
  },
};

const Task = z.object({ description: words, ambient: z.catch(z.boolean(), false) });
const Sent = z.object({
  sessionId: z.string(),
  message: z.union([
    z.object({ subtype: z.literal('init'), session_id: RemoteId }),
    z.object({ subtype: z.literal('background_tasks_changed'), tasks: list }),
  ]),
});

/** The id under which it saves the conversation now, or all of its background jobs. */
export type ClaudeNews = { sessionId: string } & ({ conversationId: string } | { jobs: string[] });

export function readClaudeNews(params: unknown): ClaudeNews | undefined {
  const { data } = Sent.safeParse(params);
  if (!data) return undefined;
  const { sessionId, message } = data;
  if (message.subtype === 'init') return { sessionId, conversationId: message.session_id };
  const tasks = readable(Task, message.tasks).filter(({ ambient }) => !ambient);
  return { sessionId, jobs: tasks.map(({ description }) => description ?? 'a task') };
}
