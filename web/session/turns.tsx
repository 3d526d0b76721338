import './turns.css';
import { Fragment } from 'preact';
import type { Turn } from '#protocol/session.ts';
import type { TranscriptEntry } from '#protocol/transcript.ts';
import { Preview } from '../approval/preview.tsx';
import { isOwner } from '../state/lookups.ts';
import { clockTime } from '../text/dates.ts';
import { Prose } from '../text/prose.tsx';
import { exactLabel, label, lookUp } from '../text/words.ts';
import type { Look } from '../ui/look.ts';
import { icons } from '../ui/more-icons.ts';
import { Notice } from '../ui/notice.tsx';
import { usePaging } from '../ui/paging.tsx';
import { Markdown } from './markdown/markdown.tsx';

const endings: Record<string, Look & { title: string }> = {
  cancelled: { title: 'Cancelled', tone: 'neutral', icon: icons.stop },
  denied: { title: 'Stopped at a denial', tone: 'neutral', icon: 'cross' },
  failed: { title: 'The turn failed', tone: 'bad', icon: 'alert' },
  refused: { title: 'It did not run', tone: 'warn', icon: 'alert' },
  ended: { title: 'The turn is over', tone: 'neutral', icon: 'info' },
};

export const imageCount = (images: number) => `${images} ${images === 1 ? 'image' : 'images'}`;

interface Props {
  turns: Turn[];
  onReuse: (text: string) => void;
}

/** The conversation as far as it went through the relay. */
export function Turns({ turns, onReuse }: Props) {
  const { shown, more } = usePaging([...turns].reverse());
  return (
    <>
      {more}
      <ol class="turns" aria-label="Conversation">
        {shown.reverse().map((turn) => (
          <li key={turn.id}>
            <Sent turn={turn} />
            {turn.wrote && <Wrote {...turn.wrote} />}
            {turn.answer && (
              <div class="turn-answer panel">
                <Markdown text={turn.answer} />
              </div>
            )}
            <TurnNote turn={turn} onReuse={onReuse} />
          </li>
        ))}
      </ol>
    </>
  );
}

function Sent({ turn: { kind, status, text, urgent, images, by, startedAt } }: { turn: Turn }) {
  const what =
    kind === 'steer' &&
    `${urgent ? 'Urgent steering' : 'Steering'}, ${status === 'queued' || status === 'read' ? status : 'no longer queued'}`;
  const attached = !!images && imageCount(images);
  const byline = [what, attached, by && label(by), clockTime(startedAt)].filter(Boolean).join(' · ');
  return (
    <div class="turn-sent">
      {kind === 'resume' ? (
        <p class="hint">Approved: {exactLabel(text, 200)}</p>
      ) : !text ? (
        <p class="hint">A turn that began outside Nod</p>
      ) : (
        <p class="turn-text">
          <Prose text={text} />
        </p>
      )}
      <p class="turn-byline">{byline}</p>
    </div>
  );
}

function Wrote({ path, content, truncated }: NonNullable<Turn['wrote']>) {
  return (
    <details class="turn-notes">
      <summary class="hint">What it wrote to {exactLabel(path, 120)}</summary>
      <Preview text={content} lines={[]} />
      {!content && <p class="hint">The file is empty.</p>}
      {truncated && <p class="hint">This is only the start.</p>}
    </details>
  );
}

const hasNote = ({ status, note }: Turn) => !!note || !!lookUp(endings, status);

function TurnNote({ turn, onReuse }: { turn: Turn; onReuse: Props['onReuse'] }) {
  if (!hasNote(turn)) return null;
  // Steering is not a turn, so only its note says what became of it.
  const ending = turn.kind === 'steer' ? undefined : lookUp(endings, turn.status);
  const look = ending ?? ({ tone: 'neutral', icon: 'info' } as const);
  const reuse = turn.status === 'refused' && turn.kind !== 'resume' && isOwner.value && (
    <button type="button" class="button small" onClick={() => onReuse(turn.text)}>
      Reuse text
    </button>
  );
  return (
    <Notice {...look} action={reuse}>
      {turn.note && <Prose text={turn.note} />}
    </Notice>
  );
}

/** What only the relay knows, to go under a transcript: how turns ended, and what was sent that the box does not show. */
export function TurnNotes({ turns, entries, onReuse }: Props & { entries: TranscriptEntry[] }) {
  const latestStart = Math.max(
    0,
    turns.findLastIndex(({ kind, status }) => kind !== 'steer' && status !== 'refused'),
  );
  const earlier = turns.slice(0, latestStart).filter(hasNote);
  const isMissing = ({ kind, status, text }: Turn) =>
    status === 'refused' ||
    (kind === 'steer' &&
      status !== 'read' &&
      !entries.some((entry) => entry.type === 'user' && entry.text.includes(text)));
  const last = entries.at(-1);
  const remark = last?.type === 'error' || last?.type === 'note' ? last.text : undefined;
  const isSaid = ({ status, note }: Turn) => remark === (note ?? lookUp(endings, status)?.title);
  return (
    <>
      {turns.slice(latestStart).map((turn) => (
        <Fragment key={turn.id}>
          {isMissing(turn) && <Sent turn={turn} />}
          {(isMissing(turn) || !isSaid(turn)) && <TurnNote turn={turn} onReuse={onReuse} />}
        </Fragment>
      ))}
      {earlier.length > 0 && (
        <details class="turn-notes">
          <summary class="hint">Notes on earlier turns ({earlier.length})</summary>
          <Turns turns={earlier.map((turn) => ({ ...turn, answer: null }))} onReuse={onReuse} />
        </details>
      )}
    </>
  );
}
