import type { DeviceDetails } from '../../../server-push-relay/protocol/device.ts';
import { callRelay } from '../../state/actions.ts';
import { exactLabel, label, plainWord } from '../../text/words.ts';
import { Ago } from '../../ui/ago.tsx';
import { Row } from '../../ui/row.tsx';
import { ConfirmRemoval } from './confirm-removal.tsx';
import { PasskeyLoss } from './passkey-loss.tsx';
import { TestNotification } from './test-notification.tsx';

export function DeviceRow({ other, onRevoked }: { other: DeviceDetails; onRevoked: () => Promise<void> }) {
  const { id, role, push, lastSeenAt, preferences } = other;
  const name = label(other.name);
  const topicUrl = push?.topicUrl;

  async function revoke() {
    await callRelay('DELETE', `api/devices/${encodeURIComponent(id)}`);
    await onRevoked();
  }

  const buttons = (
    <>
      {topicUrl && <TestNotification channelId={id} />}
      <ConfirmRemoval verb="Revoke" name={name} task={revoke}>
        {topicUrl ? (
          <p>Its messages stop, and the buttons on those already sent stop working.</p>
        ) : (
          <>
            <p>
              It loses access at once, and answers it has not sent are dropped. It needs a new code to come
              back.
            </p>
            {role !== 'viewer' && <PasskeyLoss goes={({ deviceId }) => deviceId === id} />}
          </>
        )}
      </ConfirmRemoval>
    </>
  );
  return (
    <Row
      tone={push?.lastError ? 'warn' : 'neutral'}
      icon={topicUrl ? 'bell' : 'device'}
      title={name}
      end={buttons}
    >
      {topicUrl ? (
        <>
          Subscribe to this in the ntfy app. Whoever has the link can{' '}
          {preferences.hideDetails ? 'see when a box asks' : 'read and answer'}.
          <a class="text-button settings-link" href={topicUrl} target="_blank" rel="noreferrer">
            {exactLabel(topicUrl, 400)}
          </a>
        </>
      ) : (
        <>
          {plainWord(role)} ·{' '}
          {lastSeenAt ? (
            <>
              seen <Ago time={lastSeenAt} />
            </>
          ) : (
            'not seen yet'
          )}
        </>
      )}
      {push?.lastError && <p>Last push failed: {label(push.lastError, 200)}</p>}
    </Row>
  );
}
