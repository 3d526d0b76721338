import { useState } from 'preact/hooks';
import { formatCents } from '#protocol/money.ts';
import type { Session } from '#protocol/session.ts';
import type { UnsettledCall } from '#protocol/spending.ts';
import { sessionPath } from '../../sw/client/session-path.ts';
import { DollarsField } from '../money/dollars-field.tsx';
import { callProtected, callRelay } from '../state/actions.ts';
import { centsIn } from '../text/amounts.ts';
import { label } from '../text/words.ts';
import { Dialog, DialogButton } from '../ui/dialog.tsx';
import { Icon } from '../ui/icon.tsx';
import { icons } from '../ui/more-icons.ts';

interface Props {
  session: Session;
  onClose: () => void;
}

export function TaskBudgetDialog({ session, budgetCents, onClose }: Props & { budgetCents: number }) {
  const [typed, setTyped] = useState(formatCents(budgetCents));
  const save = async () =>
    callProtected('PUT', `${sessionPath(session)}/task-budget`, { budgetCents: centsIn('Budget', typed) });
  return (
    <Dialog title="This task’s budget" no="Close" yes="Save" task={save} onClose={onClose}>
      <DollarsField name="Budget" value={typed} onChange={setTyped}>
        <p class="hint">
          The total, including what is already spent. A call that would pass it asks. One that is already
          asking still needs an answer.
        </p>
      </DollarsField>
    </Dialog>
  );
}

export function SettleDialog({ session, call, onClose }: Props & { call: UnsettledCall }) {
  const [typed, setTyped] = useState('');
  const settle = async () =>
    callProtected('POST', `${sessionPath(session)}/settle`, {
      callId: call.callId,
      cents: centsIn('Real cost', typed),
    });
  return (
    <Dialog title="Settle this call" no="Close" yes="Record cost" task={settle} onClose={onClose}>
      <p>{label(call.what, 120)}</p>
      <DollarsField name="Real cost" value={typed} onChange={setTyped} required>
        <p class="hint">
          It replaces the {formatCents(call.cents)} that is held. Write 0 if nothing was paid. You cannot
          change it afterwards.
        </p>
      </DollarsField>
    </Dialog>
  );
}

export function EndTask({ session }: { session: Session }) {
  const dialog = (onClose: () => void) => (
    <Dialog
      title="End this task?"
      no="Keep it"
      yes="Yes, end it"
      final
      task={() => callRelay('POST', `${sessionPath(session)}/end`)}
      onClose={onClose}
    >
      <p>What it is asking is withdrawn, and it takes no more calls. It cannot be started again.</p>
      <p class="hint">A command that is running is not stopped, and its money still counts.</p>
    </Dialog>
  );
  return (
    <DialogButton variant="danger" dialog={dialog}>
      <Icon name={icons.stop} size={16} /> End task
    </DialogButton>
  );
}
