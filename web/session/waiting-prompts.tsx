import { useEffect, useState } from 'preact/hooks';
import type { Session, Turn } from '#protocol/session.ts';
import { sessionPath } from '../../sw/client/session-path.ts';
import { callRelay } from '../state/actions.ts';
import { offline } from '../state/cache.ts';
import { isOwner } from '../state/lookups.ts';
import { label } from '../text/words.ts';
import { Failure, Notice } from '../ui/notice.tsx';
import { useTask } from '../ui/use-task.ts';
import { imageCount } from './turns.tsx';

interface Props {
  session: Session;
  turns?: Turn[];
  /** The composer has text in it. */
  isEditing: boolean;
  onReuse: (text: string) => void;
}

/** What will be sent when the running turn ends. Taking one back returns its text to the composer. */
export function WaitingPrompts({ session, turns = [], isEditing, onReuse }: Props) {
  // One task for all, since a prompt that was sent just before the press has no row left to say so.
  const { run, busy, failure } = useTask();
  const [lostImages, setLostImages] = useState(false);
  useEffect(() => {
    if (!isEditing) setLostImages(false);
  }, [isEditing]);
  const takeBack = ({ id, text, images }: Turn) =>
    run(async () => {
      await callRelay('DELETE', `${sessionPath(session)}/turns/${encodeURIComponent(id)}`);
      onReuse(text);
      setLostImages(!!images);
    });
  const waiting = turns.filter(({ status }) => status === 'waiting');
  if (!waiting.length && !failure && !lostImages) return null;
  return (
    <div class="waiting-prompts stack">
      {waiting.map((turn) => (
        <Notice
          key={turn.id}
          tone="neutral"
          icon="clock"
          title={turn.images ? `Queued with ${imageCount(turn.images)}` : 'Queued'}
          action={
            isOwner.value && (
              <button
                type="button"
                class="button small"
                disabled={offline.value}
                aria-disabled={busy}
                // The second press of a double one lands on the row that has moved into this place.
                onClick={({ detail }) => detail < 2 && takeBack(turn)}
              >
                Take back
              </button>
            )
          }
        >
          {label(turn.text, 120)}
        </Notice>
      ))}
      {lostImages && (
        <p class="hint" role="status">
          Only the text came back. Attach its images again.
        </p>
      )}
      <Failure message={failure} />
    </div>
  );
}
