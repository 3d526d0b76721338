import './settings.css';
import { useState } from 'preact/hooks';
import type { Me } from '#protocol/device.ts';
import { Rules } from '../../rules/rules.tsx';
import { isOwner, mayDecide } from '../../state/lookups.ts';
import { notificationState } from '../../state/notifications.ts';
import { useRelayRead } from '../../state/use-relay-read.ts';
import { label } from '../../text/words.ts';
import { Page } from '../../ui/page.tsx';
import { Agents } from './agents.tsx';
import { Boxes } from './boxes.tsx';
import { Devices } from './devices.tsx';
import { Notifications } from './notifications.tsx';
import { Passkeys } from './passkeys.tsx';
import { Spending } from './spending.tsx';
import { ThisDevice } from './this-device.tsx';

export function Settings() {
  const { reply: me } = useRelayRead<Me>('api/me', notificationState.value);
  const [revocations, setRevocations] = useState(0);
  return (
    <Page title="Settings">
      <Notifications push={me?.device.push} preferences={me?.device.preferences} />
      <Boxes />
      <Rules />
      <Spending />
      {isOwner.value && <Agents />}
      {mayDecide.value && <Passkeys revocations={revocations} />}
      {isOwner.value && <Devices onRevoked={() => setRevocations((count) => count + 1)} />}
      <ThisDevice current={me?.device} />
      {me && <p class="settings-version hint">Nod {label(me.version)}</p>}
    </Page>
  );
}
