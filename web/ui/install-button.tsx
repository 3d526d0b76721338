import { install, installPrompt } from '../state/install.ts';
import { Icon } from './icon.tsx';
import { TaskButton } from './task-button.tsx';

export function InstallButton() {
  if (!installPrompt.value) return null;
  return (
    <TaskButton task={install}>
      <Icon name="plus" /> Install Nod
    </TaskButton>
  );
}
