import type { Session } from '#protocol/session.ts';
import { Icon } from '../ui/icon.tsx';
import { Cancel, Resume, Undo } from './controls.tsx';
import { offers, standingOf } from './standing.ts';
import { EndTask } from './task-controls.tsx';

export function StatusLine({ session }: { session: Session }) {
  const { name, tone, icon } = standingOf(session);
  return (
    <div class="session-status buttons">
      <span class="chip" data-tone={tone} role="status">
        <Icon name={icon} size={14} /> {name}
      </span>
      {session.budget?.passed && (
        <span class="chip" data-tone="bad">
          <Icon name="alert" size={14} /> Over budget
        </span>
      )}
      {offers(session, 'undo') && <Undo session={session} />}
      {offers(session, 'end') && <EndTask session={session} />}
      {offers(session, 'cancel') && <Cancel session={session} />}
      {offers(session, 'resume') && <Resume session={session} />}
    </div>
  );
}
