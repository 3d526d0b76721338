import type { GateInfo } from '#protocol/gate.ts';
import { hasWebAuthn, NO_WEBAUTHN } from '../../state/passkey-support.ts';
import { useRelayRead } from '../../state/use-relay-read.ts';
import { exactLabel } from '../../text/words.ts';
import { Failure, Notice } from '../../ui/notice.tsx';
import { Section } from '../../ui/section.tsx';
import { AddPasskey } from './add-passkey.tsx';
import { PasskeyPolicy } from './passkey-policy.tsx';
import { PasskeyRow } from './passkey-row.tsx';

function whyUnusable({ origin }: GateInfo) {
  if (!hasWebAuthn) return NO_WEBAUTHN;
  if (origin === location.origin) return null;
  return `Passkeys work only at ${exactLabel(origin, 300)}. Open Nod there, or start the relay with --url set to this address.`;
}

/** A change in `revocations` reads the list again, since a revoked device takes its passkeys with it. */
export function Passkeys({ revocations }: { revocations: number }) {
  const { reply: gate, failure, reload } = useRelayRead<GateInfo>('api/gate', revocations);
  const obstacle = gate && whyUnusable(gate);
  return (
    <Section title="Passkeys">
      <Failure message={failure && `The passkeys could not be read. ${failure}`} />
      <p class="hint">
        A passkey asks for your face, fingerprint or PIN before an approval counts. Denying never needs one.
      </p>
      {obstacle && (
        <Notice tone="warn" icon="info">
          {obstacle}
        </Notice>
      )}
      {!!gate?.passkeys.length && (
        <ul class="panel">
          {gate.passkeys.map((passkey) => (
            <PasskeyRow key={passkey.id} passkey={passkey} onChanged={reload} />
          ))}
        </ul>
      )}
      {gate && !obstacle && <AddPasskey onAdded={reload} />}
      {gate && <PasskeyPolicy policy={gate.policy} onChanged={reload} />}
    </Section>
  );
}
