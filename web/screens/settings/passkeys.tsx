import type { GateInfo } from '../../../server-push-relay/protocol/gate.ts';
import { isOwner } from '../../approval/lookups.ts';
import { callProtected } from '../../state/actions.ts';
import { hasWebAuthn, NO_WEBAUTHN } from '../../state/passkeys.ts';
import { useRelayRead } from '../../state/use-relay-read.ts';
import { label } from '../../text/words.ts';
import { Ago } from '../../ui/ago.tsx';
import { Failure, Notice } from '../../ui/notice.tsx';
import { Section } from '../../ui/page.tsx';
import { Row } from '../../ui/row.tsx';
import { AddPasskey } from './add-passkey.tsx';
import { ConfirmRemoval } from './confirm-removal.tsx';
import { PasskeyPolicy } from './passkey-policy.tsx';

function whyUnusable({ origin }: GateInfo) {
  if (!hasWebAuthn) return NO_WEBAUTHN;
  if (origin === location.origin) return null;
  return `Passkeys work only at ${label(origin, 300)}. Open Nod there, or start the relay with --url set to this address.`;
}

/** A change in `revocations` reads the list again, since a revoked device takes its passkeys with it. */
export function Passkeys({ revocations }: { revocations: number }) {
  const { reply: gate, failure, reload } = useRelayRead<GateInfo>('api/gate', revocations);
  const obstacle = gate && whyUnusable(gate);
  const remove = (id: string) =>
    callProtected('POST', `api/passkeys/${encodeURIComponent(id)}/remove`).then(reload);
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
          {gate.passkeys.map(({ id, name, lastUsedAt }) => (
            <Row
              key={id}
              tone="good"
              icon="lock"
              title={label(name)}
              end={
                isOwner.value && (
                  <ConfirmRemoval
                    verb="Remove"
                    name={`the passkey of ${label(name)}`}
                    task={() => remove(id)}
                  />
                )
              }
            >
              {lastUsedAt ? (
                <>
                  Used <Ago time={lastUsedAt} />
                </>
              ) : (
                'Not used yet'
              )}
            </Row>
          ))}
        </ul>
      )}
      {gate && !obstacle && <AddPasskey onAdded={reload} />}
      {gate && <PasskeyPolicy policy={gate.policy} onChanged={reload} />}
    </Section>
  );
}
