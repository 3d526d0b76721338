import { TOKENS_PER_STEP } from './script.ts';
import type { Session } from './state.ts';

const SYSTEM_CHARS = 1200;
const TOOLS_CHARS = 8400;

export function recordModelCall(session: Session) {
  const chars = JSON.stringify(session.entries.map((entry) => entry.payload)).length;
  session.steps.push({ chars, messages: session.entries.length + 1 });
  const turn = session.turns.at(-1);
  if (turn) turn.steps += 1;
}

/** With no model call there is no figure, and tole says null. */
const total = (steps: number, perStep: number) => (steps ? steps * perStep : null);

export function usageReport(session: Session) {
  const steps = session.steps.length;
  const { prompt, completion, cached } = TOKENS_PER_STEP;
  return {
    steps,
    // tole sums these two from 0, so they are never null.
    prompt_tokens: steps * prompt,
    completion_tokens: steps * completion,
    reasoning_tokens: null,
    cached_tokens: total(steps, cached),
    cache_hit_rate: steps ? cached / prompt : null,
    wire: requestSizes(session),
    turns: session.turns.map((turn, index) => ({
      turn: index + 1,
      user_entry: turn.userEntry,
      steps: turn.steps,
      input_tokens: total(turn.steps, prompt),
      output_tokens: total(turn.steps, completion),
      cache_read_tokens: total(turn.steps, cached),
      cache_write_tokens: null,
      reasoning_tokens: null,
      cost_usd: null,
    })),
  };
}

function requestSizes({ steps }: Session) {
  const first = steps[0];
  const last = steps.at(-1);
  if (!first || !last) return null;
  const split = ({ chars, messages }: typeof first) => ({
    prefix_chars: SYSTEM_CHARS + TOOLS_CHARS,
    system_chars: SYSTEM_CHARS,
    tools_chars: TOOLS_CHARS,
    history_chars: chars,
    messages,
  });
  const growth = steps.length > 1 ? (last.chars - first.chars) / (steps.length - 1) : null;
  return { first: split(first), last: split(last), history_growth_per_step: growth };
}
