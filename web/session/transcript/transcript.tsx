import './transcript.css';
import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { TranscriptEntry } from '#protocol/transcript.ts';
import { count } from '../../text/words.ts';
import { Icon } from '../../ui/icon.tsx';
import { EntryRow } from './entry-row.tsx';
import { fold } from './fold.ts';
import { Message } from './message.tsx';
import { useFollow } from './use-follow.ts';

const PAGE_SIZE = 40;

interface Props {
  entries: readonly TranscriptEntry[];
  streaming?: string;
  /** Its last turn is still going on. */
  busy?: boolean;
  /** What follows the last entry, and scrolls with it. */
  children?: ComponentChildren;
}

export function Transcript({ entries, streaming, busy = false, children }: Props) {
  const rows = useMemo(() => fold(entries), [entries]);
  const { scroller, following, away, setFollowing, keepUp } = useFollow();
  const [revealedSeq, setRevealedSeq] = useState(Number.POSITIVE_INFINITY);
  const firstSeq = useRef(0);
  const distanceFromEnd = useRef<number | null>(null);

  // Old rows drop off the top only while the reader is at the end, never from under their eyes.
  if (following.current) firstSeq.current = rows.at(-PAGE_SIZE)?.entry.seq ?? 0;
  const fromSeq = Math.min(firstSeq.current, revealedSeq);
  const earlier = rows.findLastIndex(({ entry }) => entry.seq < fromSeq) + 1;
  const lastPromptSeq = entries.findLast(({ type }) => type === 'user')?.seq ?? 0;

  useLayoutEffect(() => {
    const box = scroller.current;
    if (box && distanceFromEnd.current !== null) box.scrollTop = box.scrollHeight - distanceFromEnd.current;
    distanceFromEnd.current = null;
    keepUp();
  });

  function showEarlier() {
    const box = scroller.current;
    if (!box) return;
    distanceFromEnd.current = box.scrollHeight - box.scrollTop;
    // The button is about to move far out of sight, or go.
    box.focus({ preventScroll: true });
    setFollowing(false);
    setRevealedSeq(rows[earlier - PAGE_SIZE]?.entry.seq ?? 0);
  }

  function showLatest() {
    scroller.current?.focus({ preventScroll: true });
    setRevealedSeq(Number.POSITIVE_INFINITY);
    setFollowing(true);
  }

  return (
    <div class="transcript">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard can only scroll what it can focus */}
      <section ref={scroller} aria-label="Transcript" tabIndex={0}>
        <div class="stack">
          {earlier > 0 && (
            <button type="button" class="button small" onClick={showEarlier}>
              Show earlier ({count(earlier)} left)
            </button>
          )}
          {rows.length === 0 && <p class="hint">Nothing yet. Messages and tool calls will appear here.</p>}
          <ul>
            {rows.slice(earlier).map((row) => (
              <EntryRow key={row.entry.seq} {...row} inOpenTurn={busy && row.entry.seq > lastPromptSeq} />
            ))}
            {streaming && (
              <li aria-busy="true">
                <Message from="assistant" text={streaming} />
              </li>
            )}
          </ul>
          {children}
        </div>
      </section>
      {away && (
        <button type="button" class="button small primary" onClick={showLatest}>
          <Icon name="down" size={16} /> Latest
        </button>
      )}
    </div>
  );
}
