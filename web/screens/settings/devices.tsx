import { useState } from 'preact/hooks';
import type { DeviceDetails, DeviceList } from '../../../server-push-relay/protocol/device.ts';
import { callRelay } from '../../state/actions.ts';
import { device } from '../../state/cache.ts';
import { label, plainWord } from '../../text/words.ts';
import { Ago } from '../../ui/ago.tsx';
import { Failure } from '../../ui/notice.tsx';
import { Section } from '../../ui/page.tsx';
import { Row } from '../../ui/row.tsx';
import { TaskButton } from '../../ui/task-button.tsx';
import { useRelayRead } from './use-relay-read.ts';

export function Devices() {
  const { reply, failure, reload } = useRelayRead<DeviceList>('api/devices');
  const others = reply?.devices.filter(({ id }) => id !== device.value?.id) ?? [];
  return (
    <Section title="Other devices">
      <Failure message={failure && `The list could not be read. ${failure}`} />
      {others.length > 0 && (
        <ul class="panel">
          {others.map((other) => (
            <DeviceRow key={other.id} other={other} onRevoked={reload} />
          ))}
        </ul>
      )}
      <p class="hint">
        {reply ? !others.length && 'None yet. ' : !failure && 'Loading… '}
        To add one, run <code>nod pair</code> where the relay runs.
      </p>
    </Section>
  );
}

function DeviceRow({ other, onRevoked }: { other: DeviceDetails; onRevoked: () => Promise<void> }) {
  const [confirming, setConfirming] = useState(false);
  const name = label(other.name);

  async function revoke() {
    await callRelay('DELETE', `api/devices/${encodeURIComponent(other.id)}`);
    await onRevoked();
  }

  // Keep takes the place of Revoke, so that a double tap changes nothing.
  const buttons = (
    <>
      {confirming && (
        <TaskButton task={revoke} variant="small danger">
          Yes, revoke
        </TaskButton>
      )}
      <button
        type="button"
        class="button small"
        aria-label={`${confirming ? 'Keep' : 'Revoke'} ${name}`}
        onClick={() => setConfirming(!confirming)}
      >
        {confirming ? 'Keep' : 'Revoke'}
      </button>
    </>
  );
  return (
    <Row tone="neutral" icon="device" title={name} end={buttons}>
      {plainWord(other.role)} ·{' '}
      {other.lastSeenAt ? (
        <>
          seen <Ago time={other.lastSeenAt} />
        </>
      ) : (
        'not seen yet'
      )}
      {other.push?.lastError && <p>Last push failed: {label(other.push.lastError, 200)}</p>}
    </Row>
  );
}
