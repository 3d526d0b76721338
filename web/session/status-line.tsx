import type { Session } from '../../server-push-relay/protocol/session.ts';
import { Icon } from '../ui/icon.tsx';
import { describeUse } from './budget/limits.ts';
import { Cancel, Resume, Undo } from './controls.tsx';
import { offers, standingOf } from './standing.ts';

export function StatusLine({ session }: { session: Session }) {
  const { name, tone, icon } = standingOf(session);
  const { budget } = session;
  return (
    <div class="session-status buttons">
      <span class="chip" data-tone={tone} role="status">
        <Icon name={icon} size={14} /> {name}
      </span>
      {budget && (
        <span class="chip" data-tone={budget.passed ? 'bad' : 'neutral'}>
          {budget.passed ? 'Over budget' : describeUse(budget)}
        </span>
      )}
      {offers(session, 'undo') && <Undo session={session} />}
      {offers(session, 'cancel') && <Cancel session={session} />}
      {offers(session, 'resume') && <Resume session={session} />}
    </div>
  );
}
