import type { Session } from '#protocol/session.ts';
import { boxName } from '../approval/lookups.ts';
import { troubledBoxes } from '../shell/health.tsx';
import { exactLabel } from '../text/words.ts';
import { describeUse } from './budget/limits.ts';
import { Rename } from './controls.tsx';
import { Mode, ModeWarning } from './mode.tsx';
import { nameOf, offers } from './standing.ts';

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
