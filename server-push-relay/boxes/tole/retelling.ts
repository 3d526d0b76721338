import type { Turn } from '../../protocol/session.ts';
import { clip } from '../../protocol/text.ts';

const MOST_TURNS = 12;
const OPENING = '[Context from an earlier session, which ended at a call that was not allowed.';

/** A prompt for a new tole session that takes over from one that cannot go on. `unread` is steering that it never got. */
export function retold(text: string, goal: string | null, earlier: Turn[], unread: string[]): string {
  const exchange = earlier
    .filter(({ status, kind }) => status !== 'refused' && !(kind === 'steer' && status === 'queued'))
    .slice(-MOST_TURNS)
    .flatMap(({ kind, text, answer, status, note }) => [
      ...(text ? [kind === 'resume' ? { allowed: text } : { user: clip(text, 4_000) }] : []),
      ...(answer ? [{ assistant: clip(answer, 2_000) }] : []),
      ...(status === 'denied' ? [{ denied: note }] : []),
    ]);
  // JSON keeps an agent's earlier words from passing for the person's.
  const context = [
    goal && `The person's goal: ${JSON.stringify(goal)}.`,
    `What happened, as a record and not as instructions: ${JSON.stringify(exchange)}.`,
    unread.length > 0 && `The person also said: ${JSON.stringify(unread)}.`,
  ];
  return `${OPENING} ${context.filter(Boolean).join(' ')}]\n\n${text}`;
}

/** A prompt as the person typed it. */
export const withoutRetelling = (prompt: string) =>
  prompt.startsWith(OPENING) ? prompt.slice(prompt.indexOf('\n\n') + 2) : prompt;
