import type { Turn } from '#protocol/session.ts';
import type { TranscriptExtent } from './cache-bounds.ts';
import type { KeptEntry } from './database.ts';

type Unplaced = Omit<KeptEntry, 'seq'>;

function entriesOfTurn({ id, kind, text, by, urgent, images, answer, status, note, wrote, ...turn }: Turn) {
  const entry = (type: KeptEntry['type'], at: number | null, text: string, more = {}): Unplaced => ({
    id: `${id}-${type}`,
    parentId: null,
    turnId: id,
    type,
    at: at ?? turn.startedAt,
    text,
    truncated: false,
    ...more,
  });
  const sender = { by: by ?? undefined, urgent, images: Array(images ?? 0).fill('') };
  return [
    entry(kind === 'prompt' ? 'user' : kind, turn.startedAt, text, sender),
    ...(answer ? [entry('assistant', turn.endedAt, answer)] : []),
    entry(kind === 'steer' ? 'fate' : 'end', turn.endedAt, note ?? '', { status, wrote }),
  ];
}

/**
 * Formats 1 and 2 kept a session's turns and, where its box had one, a transcript that may be older. This reads the
 * two as a log, until the relay's own replaces them.
 */
export function entriesOfEarlierFormat(kept: KeptEntry[], extent?: TranscriptExtent, turns: Turn[] = []) {
  const readAt = (kept.length && extent?.fetchedAt) || 0;
  const lastMessage = kept.findLast(({ type }) => type === 'assistant')?.text;
  const isNew = ({ type, at, text }: Unplaced) =>
    type === 'end' || type === 'fate' || (Number(at) > readAt && text !== lastMessage);
  const entries: Unplaced[] = [...kept];
  for (const turn of turns) {
    if (turn.status === 'waiting') continue;
    const parts = entriesOfTurn(turn).filter((part) => turn.status === 'refused' || isNew(part));
    for (const part of parts) {
      const next = entries.findIndex(({ at, turnId }) => !turnId && Number(at) > Number(part.at));
      entries.splice(next < 0 ? entries.length : next, 0, part);
    }
  }
  return entries.map(
    (entry, index): KeptEntry => ({ ...entry, seq: index + 1, followsGap: index === 0 && extent?.trimmed }),
  );
}
