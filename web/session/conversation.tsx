import type { Session, Turn } from '#protocol/session.ts';
import { offline } from '../state/cache.ts';
import { boxCan } from '../state/lookups.ts';
import { Ago } from '../ui/ago.tsx';
import { Failure, Notice } from '../ui/notice.tsx';
import { Transcript } from './transcript/transcript.tsx';
import { TurnNotes, Turns } from './turns.tsx';
import { useTranscript } from './use-transcript.ts';

interface Props {
  session: Session;
  /** Undefined until the session's detail is known. */
  turns?: Turn[];
  onReuse: (text: string) => void;
}

/** The box's own transcript where there is one, and otherwise the turns that the relay saw. */
export function Conversation({ session, turns: all, onReuse }: Props) {
  // Those are listed with the composer, where they can be taken back.
  const turns = all?.filter(({ status }) => status !== 'waiting');
  const readable =
    boxCan(session.boxId, 'archive') || (session.kind === 'session' && session.state !== 'ended');
  const live = readable && boxCan(session.boxId, 'transcript');
  const { entries, streaming, trimmed, fetchedAt, following, failure, readFromStart } = useTranscript(
    session,
    live,
  );
  const last = turns?.at(-1);
  const outdated = (!following || !!failure) && !!last && fetchedAt < (last.endedAt ?? last.startedAt);

  if (!entries.length || outdated) {
    return (
      <>
        <Failure message={failure} />
        {!!turns?.length && <Turns turns={turns} onReuse={onReuse} />}
        {turns?.length === 0 && session.kind === 'session' && session.state !== 'needs_you' && (
          <p class="hint">
            {session.agent
              ? 'Nod has seen no turn of this session.'
              : 'Nothing has been said through Nod in this session yet.'}
          </p>
        )}
      </>
    );
  }

  const busy = session.state === 'running' || session.state === 'needs_you';
  const loadAll = live && (
    <button type="button" class="button small" disabled={offline.value} onClick={readFromStart}>
      Load it all
    </button>
  );
  return (
    <>
      {trimmed && (
        <Notice tone="neutral" icon="history" action={loadAll}>
          The start of this transcript is not kept on this device.
        </Notice>
      )}
      <Transcript entries={entries} streaming={streaming} busy={busy}>
        <TurnNotes turns={turns ?? []} entries={entries} onReuse={onReuse} />
        {(!following || failure) && (
          <p class="hint">
            Transcript read <Ago time={fetchedAt} />.
          </p>
        )}
      </Transcript>
      <Failure message={failure} />
    </>
  );
}
