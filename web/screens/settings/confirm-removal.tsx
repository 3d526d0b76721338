import type { ComponentChildren } from 'preact';
import { Dialog, DialogButton } from '../../ui/dialog.tsx';

interface Props {
  verb: 'Revoke' | 'Remove';
  name: string;
  task: () => Promise<unknown>;
  /** What follows from it. */
  children: ComponentChildren;
}

export function ConfirmRemoval({ verb, name, task, children }: Props) {
  const dialog = (onClose: () => void) => (
    <Dialog
      title={`${verb} ${name}?`}
      no="Keep"
      yes={`Yes, ${verb.toLowerCase()}`}
      final
      task={task}
      onClose={onClose}
    >
      {children}
    </Dialog>
  );
  return (
    <DialogButton name={`${verb} ${name}`} dialog={dialog}>
      {verb}
    </DialogButton>
  );
}
