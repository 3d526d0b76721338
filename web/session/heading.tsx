import type { Session } from '#protocol/session.ts';
import { troubledBoxes } from '../shell/health.tsx';
import { boxName } from '../state/lookups.ts';
import { exactLabel } from '../text/words.ts';
import { Icon } from '../ui/icon.tsx';
import { describeUse } from './budget/limits.ts';
import { Cancel, Rename, Resume, Undo } from './controls.tsx';
import { Mode, ModeWarning } from './mode.tsx';
import { nameOf, offers, standingOf } from './standing.ts';
import { EndTask } from './task-controls.tsx';

export function Heading({ session }: { session: Session }) {
  const { boxId, folder, kind, planMode, budget } = session;
  const facts = [
    kind === 'mission' && 'Mission',
    kind === 'task' && 'Task',
    planMode && 'Plan mode',
    boxName(boxId),
    folder && exactLabel(folder, 200),
    budget && describeUse(budget),
    troubledBoxes.value.some((box) => box.id === boxId) && 'last known state',
  ];
  return (
    <>
      <div class="session-heading">
        <h2 dir="ltr">{nameOf(session)}</h2>
        {offers(session, 'rename') && <Rename session={session} />}
        <Mode session={session} />
        <p class="hint">{facts.filter(Boolean).join(' · ')}</p>
      </div>
      <ModeWarning session={session} />
    </>
  );
}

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
