import { signOut } from '../../state/actions.ts';
import { device, outbox } from '../../state/cache.ts';
import { label, lookUp, plainWord } from '../../text/words.ts';
import { Section } from '../../ui/page.tsx';
import { Row } from '../../ui/row.tsx';
import { setShortcuts, shortcutsOn } from '../../ui/shortcuts.ts';
import { TaskButton } from '../../ui/task-button.tsx';
import { wide } from '../../ui/viewport.ts';
import { powers } from './powers.ts';

export function ThisDevice() {
  if (!device.value) return null;
  const { name, role } = device.value;
  const leave = (
    <TaskButton task={signOut} variant="small danger">
      Sign out
    </TaskButton>
  );
  return (
    <Section title="This device">
      <ul class="panel">
        {wide.value && <Shortcuts />}
        <Row tone="neutral" icon="device" title={label(name)} end={leave}>
          {lookUp(powers, role) ?? plainWord(role)}
        </Row>
      </ul>
      <p class="hint">
        Signing out wipes what Nod keeps here
        {outbox.value.length > 0 && <strong>, including answers not sent yet</strong>}. You need a new pairing
        code to come back.
      </p>
    </Section>
  );
}

function Shortcuts() {
  const on = shortcutsOn.value;
  const toggle = (
    <TaskButton task={() => setShortcuts(!on)} variant="small">
      Turn {on ? 'off' : 'on'} shortcuts
    </TaskButton>
  );
  return (
    <Row tone={on ? 'good' : 'neutral'} icon="keyboard" title="Keyboard shortcuts" end={toggle}>
      <kbd>J</kbd> and <kbd>K</kbd> move, <kbd>Shift A</kbd> approves, <kbd>Shift D</kbd> denies
    </Row>
  );
}
