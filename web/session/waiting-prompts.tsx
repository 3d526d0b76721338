import type { Session, Turn } from '../../server-push-relay/protocol/session.ts';
import { sessionPath } from '../../sw/client/session-path.ts';
import { isOwner } from '../approval/lookups.ts';
import { callRelay } from '../state/actions.ts';
import { offline } from '../state/cache.ts';
import { label } from '../text/words.ts';
import { Failure, Notice } from '../ui/notice.tsx';
import { useTask } from '../ui/use-task.ts';

interface Props {
  session: Session;
  turns?: Turn[];
  onReuse: (text: string) => void;
}

/** What will be sent when the running turn ends. Taking one back returns its text to the composer. */
export function WaitingPrompts({ session, turns = [], onReuse }: Props) {
  // One task for all, since a prompt that was sent just before the press has no row left to say so.
  const { run, busy, failure } = useTask();
  const takeBack = ({ id, text }: Turn) =>
    run(async () => {
      await callRelay('DELETE', `${sessionPath(session)}/turns/${encodeURIComponent(id)}`);
      onReuse(text);
    });
  const waiting = turns.filter(({ status }) => status === 'waiting');
  if (!waiting.length && !failure) return null;
  return (
    <div class="waiting-prompts stack">
      {waiting.map((turn) => (
        <Notice
          key={turn.id}
          tone="neutral"
          icon="clock"
          title="Queued"
          action={
            isOwner.value && (
              <button
                type="button"
                class="button small"
                disabled={offline.value}
                aria-disabled={busy}
                onClick={() => takeBack(turn)}
              >
                Take back
              </button>
            )
          }
        >
          {label(turn.text, 120)}
        </Notice>
      ))}
      <Failure message={failure} />
    </div>
  );
}
