import './transcript.css';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { TranscriptEntry } from '../../../server-push-relay/protocol/transcript.ts';
import { count } from '../../text/words.ts';
import { EntryRow } from './entry-row.tsx';
import { fold } from './fold.ts';
import { useFollow } from './use-follow.ts';

const PAGE_SIZE = 40;

export function Transcript({ entries }: { entries: readonly TranscriptEntry[] }) {
  const rows = useMemo(() => fold(entries), [entries]);
  const following = useFollow();
  const element = useRef<HTMLElement>(null);
  const shown = useRef({ fromSeq: 0, lastSeq: -1 }).current;
  const [reveal, setReveal] = useState<{ bottom: number }>();

  // Old rows drop off the top only when a new one finds the reader at the end, never from under their eyes.
  const lastSeq = rows.at(-1)?.entry.seq ?? -1;
  if (lastSeq !== shown.lastSeq && (following.current || shown.lastSeq < 0)) {
    shown.fromSeq = rows.at(-PAGE_SIZE)?.entry.seq ?? rows[0]?.entry.seq ?? 0;
  }
  shown.lastSeq = lastSeq;
  const earlier = rows.findLastIndex(({ entry }) => entry.seq < shown.fromSeq) + 1;

  const bottom = () => element.current?.getBoundingClientRect().bottom ?? 0;
  useLayoutEffect(() => {
    if (reveal) scrollBy(0, bottom() - reveal.bottom);
  }, [reveal]);

  function showEarlier() {
    // The button is about to move far out of sight, or go.
    element.current?.focus({ preventScroll: true });
    following.current = false;
    shown.fromSeq = rows[earlier - PAGE_SIZE]?.entry.seq ?? 0;
    setReveal({ bottom: bottom() });
  }

  return (
    <section ref={element} class="transcript stack" aria-label="Transcript" tabIndex={-1}>
      {earlier > 0 && (
        <button type="button" class="button small" onClick={showEarlier}>
          Show earlier ({count(earlier)} left)
        </button>
      )}
      {rows.length === 0 ? (
        <p class="hint">Nothing yet. Messages and tool calls will appear here.</p>
      ) : (
        <ul>
          {rows.slice(earlier).map((row) => (
            <EntryRow key={row.entry.seq} {...row} />
          ))}
        </ul>
      )}
    </section>
  );
}
