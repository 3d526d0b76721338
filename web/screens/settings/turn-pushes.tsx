import { useState } from 'preact/hooks';
import type { Me, Preferences } from '../../../server-push-relay/protocol/device.ts';
import { callRelay } from '../../state/actions.ts';
import { offline } from '../../state/cache.ts';
import { Row } from '../../ui/row.tsx';
import { TaskButton } from '../../ui/task-button.tsx';

export function TurnPushes({ preferences }: { preferences: Preferences }) {
  const [saved, setSaved] = useState<Preferences | null>(null);
  const on = (saved ?? preferences).turnPushes;
  async function toggle() {
    setSaved((await callRelay<Me>('PATCH', 'api/me', { turnPushes: !on })).device.preferences);
  }
  const button = (
    <TaskButton task={toggle} variant="small" disabled={offline.value}>
      {on ? 'Mute' : 'Unmute'}
      <span class="unseen"> finished turns</span>
    </TaskButton>
  );
  return (
    <ul class="panel">
      <Row tone={on ? 'good' : 'neutral'} icon="terminal" title="Finished turns" end={button}>
        {on ? 'Notifies' : 'Does not notify'} this device when a turn that Nod started or resumed finishes or
        fails.
      </Row>
    </ul>
  );
}
