import './settings.css';
import { useState } from 'preact/hooks';
import type { Me } from '../../../server-push-relay/protocol/device.ts';
import { isOwner, mayDecide } from '../../approval/lookups.ts';
import { notificationState } from '../../state/notifications.ts';
import { label } from '../../text/words.ts';
import { Page } from '../../ui/page.tsx';
import { Boxes } from './boxes.tsx';
import { Devices } from './devices.tsx';
import { Notifications } from './notifications.tsx';
import { Passkeys } from './passkeys.tsx';
import { ThisDevice } from './this-device.tsx';
import { useRelayRead } from './use-relay-read.ts';

export function Settings() {
  const { reply: me } = useRelayRead<Me>('api/me', notificationState.value);
  const [revocations, setRevocations] = useState(0);
  return (
    <Page title="Settings">
      <Notifications push={me?.device.push} preferences={me?.device.preferences} />
      <Boxes />
      {mayDecide.value && <Passkeys revocations={revocations} />}
      {isOwner.value && <Devices onRevoked={() => setRevocations((count) => count + 1)} />}
      <ThisDevice />
      {me && <p class="settings-version hint">Nod {label(me.version)}</p>}
    </Page>
  );
}
