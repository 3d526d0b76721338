import { useState } from 'preact/hooks';
import type { DeviceList } from '#protocol/device.ts';
import { device, offline } from '../../state/cache.ts';
import { useFollowedRead } from '../../state/use-relay-read.ts';
import { Failure } from '../../ui/notice.tsx';
import { Section } from '../../ui/section.tsx';
import { AddNtfy } from './add-ntfy.tsx';
import { DeviceRow } from './device-row.tsx';
import { PairAnother } from './pair-another.tsx';

export function Devices() {
  const [adding, setAdding] = useState<'device' | 'ntfy' | null>(null);
  const { reply, failure, reload } = useFollowedRead<DeviceList>('api/devices', adding);
  const others = reply?.devices.filter(({ id }) => id !== device.value?.id) ?? [];
  const close = () => setAdding(null);
  return (
    <Section title="Other devices">
      <Failure message={failure && `The list could not be read. ${failure}`} />
      {others.length > 0 ? (
        <ul class="panel">
          {others.map((other) => (
            <DeviceRow key={other.id} other={other} onChanged={reload} />
          ))}
        </ul>
      ) : (
        <p class="hint">{reply ? 'None yet.' : !failure && 'Loading…'}</p>
      )}
      <div class="buttons settings-buttons">
        <button type="button" class="button" disabled={offline.value} onClick={() => setAdding('device')}>
          Pair another device
        </button>
        <button type="button" class="button" disabled={offline.value} onClick={() => setAdding('ntfy')}>
          Add an ntfy channel
        </button>
      </div>
      {adding === 'device' && <PairAnother onProgress={reload} onClose={close} />}
      {adding === 'ntfy' && <AddNtfy onClose={close} />}
    </Section>
  );
}
