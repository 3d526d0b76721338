import * as z from 'zod/mini';
import { limits } from '../../protocol/limits.ts';
import { clip } from '../../protocol/text.ts';
import type { TranscriptEntry } from '../../protocol/transcript.ts';
import type { TurnEnd } from '../controls.ts';
import { figure, readable, words } from '../lenient.ts';

const Entry = z.object({
  seq: z.number(),
  id: z.string(),
  parentId: words,
  type: z.string(),
  timestamp: figure,
  payload: z.record(z.string(), z.unknown()),
});

const asText = (value: unknown) =>
  typeof value === 'string' ? value : JSON.stringify(value ?? null, null, 2);

function wording({
  type,
  payload,
}: z.infer<typeof Entry>): Pick<TranscriptEntry, 'type' | 'text' | 'tool' | 'ok'> | undefined {
  switch (type) {
    case 'message': {
      const isNote =
        payload.denial_note === true || (payload.role !== 'user' && payload.role !== 'assistant');
      return { type: isNote ? 'note' : (payload.role as 'user' | 'assistant'), text: asText(payload.text) };
    }
    case 'intent':
      return { type: 'call', tool: clip(asText(payload.tool), 200), text: asText(payload.input) };
    case 'tool_result':
      return { type: 'result', ok: payload.ok === true, text: asText(payload.output) };
    case 'error':
      // Logged even when the call is later allowed.
      if (payload.error === 'approval required')
        return { type: 'wait', text: asText(payload.detail ?? 'a tool call') };
      return { type: 'error', text: [payload.error, payload.detail].filter(Boolean).map(asText).join(': ') };
    default:
      return undefined;
  }
}

export const readEntries = (rows: unknown[]): TranscriptEntry[] =>
  readable(Entry, rows).flatMap((entry) => {
    const said = wording(entry);
    if (!said) return [];
    const { seq, id, parentId, timestamp } = entry;
    const text = clip(said.text, limits.entryChars);
    return { seq, id, parentId, at: timestamp, ...said, text, truncated: text !== said.text };
  });

/** How the last turn among `entries` ended. With `prompt`, only if that is the turn it began. */
export function lastTurnOf(entries: TranscriptEntry[], prompt?: string): TurnEnd | undefined {
  const asked = entries.findLast(
    ({ type, text }) => type === 'user' && !text.startsWith('[owner interrupt]'),
  );
  if (prompt !== undefined && asked?.text !== prompt) return undefined;
  const last = entries.at(-1);
  if (last?.type === 'assistant') return { status: 'answered', answer: last.text };
  if (last?.type !== 'error') return undefined;
  return last.text.startsWith('cancelled')
    ? { status: 'cancelled' }
    : { status: 'failed', note: clip(last.text, 500) };
}
