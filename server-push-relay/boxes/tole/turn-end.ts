import * as z from 'zod/mini';
import { limits } from '../../protocol/limits.ts';
import { clip } from '../../protocol/text.ts';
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
  if (stopReason !== 'refusal')
    return { status: 'ended', note: `tole ended the turn as "${clip(stopReason ?? 'unknown', 40)}".` };
  if (!problem) return undefined;
  const what = problems.get(problem.kind ?? '') ?? `The turn failed (${problem.kind ?? 'no reason given'})`;
  return {
    status: 'failed',
    note: clip([what, problem.subject, problem.detail].filter(Boolean).join(': '), 500),
  };
}
