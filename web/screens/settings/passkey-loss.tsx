import type { GateInfo } from '#protocol/gate.ts';
import { useRelayRead } from '../../state/use-relay-read.ts';
import { Notice } from '../../ui/notice.tsx';

type Passkey = GateInfo['passkeys'][number];

const ofOwner = ({ role }: Passkey) => role === 'owner';

/** Warns of what follows if the passkeys that `goes` picks are deleted. Nothing, if it picks none. */
export function PasskeyLoss({ goes }: { goes: (passkey: Passkey) => boolean }) {
  const { reply: gate, failure } = useRelayRead<GateInfo>('api/gate');
  if (!gate && !failure) return <p class="hint">Checking whether this deletes a passkey…</p>;
  if (!gate) {
    return (
      <Notice tone="warn" icon="lock" title="The passkeys could not be checked.">
        A device’s passkey ends with its pairing, even if it is the only one.
      </Notice>
    );
  }
  const lost = gate.passkeys.filter(goes);
  if (lost.length === 0) return null;
  const left = gate.passkeys.filter((passkey) => !goes(passkey));
  const isLastOfOwners = lost.some(ofOwner) && !left.some(ofOwner);

  let which = lost.length > 1 ? `${lost.length} passkeys` : 'a passkey';
  if (left.length === 0) which = lost.length > 1 ? 'all the passkeys' : 'the only passkey';
  else if (isLastOfOwners) which = 'the last passkey that an owner has';
  return (
    <Notice tone="warn" icon="lock" title={`This deletes ${which}.`}>
      <Consequence policy={gate.policy} left={left} isLastOfOwners={isLastOfOwners} />
    </Notice>
  );
}

function Consequence({
  policy,
  left,
  isLastOfOwners,
}: {
  policy: GateInfo['policy'];
  left: Passkey[];
  isLastOfOwners: boolean;
}) {
  if (left.some(ofOwner)) return <>An owner still has one, so nobody is locked out.</>;
  if (policy === 'off')
    return isLastOfOwners
      ? 'Pairing a device and raising a limit will then need none.'
      : 'Nothing needs one at present.';
  const approvals = policy === 'all' ? 'approve anything' : 'approve what is risky';
  return (
    <>
      No device can then {left.some(({ confirmed }) => confirmed) ? '' : `${approvals}, `}pair another or
      raise a limit until an owner adds one, with a code from <code>nod passkey invite</code>.
    </>
  );
}
