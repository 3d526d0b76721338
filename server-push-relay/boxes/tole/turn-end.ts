import * as z from 'zod/mini';
import { limits } from '#protocol/limits.ts';
import { clip } from '#protocol/text.ts';
import type { TurnEnd } from '../controls.ts';
import { orNull, words } from '../lenient.ts';

const Stop = z.catch(
  z.object({
    stopReason: words,
    text: words,
    problem: orNull(z.object({ kind: words, subject: words, detail: words })),
  }),
  { stopReason: null, text: null, problem: null },
);

export const OUT_OF_STEPS = 'The agent ran out of steps before it finished. Send a prompt to have it go on.';

const problems = new Map([
  ['provider', 'The model’s provider failed'],
  ['loop', 'The agent kept repeating the same call'],
  ['unknown_tool', 'The agent called a tool that this session does not have'],
]);

/** Undefined for a refusal with no reason given, which on classic is also how a stop for approval looks. */
export function readStop(body: unknown): TurnEnd | undefined {
  const { stopReason, text, problem } = Stop.parse(body);
  if (stopReason === 'end_turn') return { status: 'answered', answer: clip(text ?? '', limits.entryChars) };
  if (stopReason === 'cancelled') return { status: 'cancelled' };
  if (stopReason === 'approval_required') return { status: 'asked' };
  // tole's word for its limit on model calls in one turn.
  if (stopReason === 'max_tokens') return { status: 'failed', note: OUT_OF_STEPS };
  const what =
    problem && (problems.get(problem.kind ?? '') ?? `The turn failed (${problem.kind ?? 'no reason given'})`);
  const note = problem && clip([what, problem.subject, problem.detail].filter(Boolean).join(': '), 500);
  if (stopReason === 'refusal') return note ? { status: 'failed', note } : undefined;
  const ended = `tole ended the turn as "${clip(stopReason ?? 'unknown', 40)}".`;
  return { status: 'ended', note: note ? `${ended} ${note}` : ended };
}
