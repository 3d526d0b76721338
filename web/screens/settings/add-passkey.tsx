import type { PublicKeyCredentialCreationOptionsJSON } from '@simplewebauthn/browser';
import { useState } from 'preact/hooks';
import { callProtected, callRelay } from '../../state/actions.ts';
import { offline } from '../../state/cache.ts';
import { createPasskey } from '../../state/passkeys.ts';
import { Dialog } from '../../ui/dialog.tsx';
import { Field } from '../../ui/form.tsx';
import { TaskButton } from '../../ui/task-button.tsx';

type Enrolment = { options: PublicKeyCredentialCreationOptionsJSON };

export function AddPasskey({ onAdded }: { onAdded: () => Promise<void> }) {
  const [typedCode, setTypedCode] = useState<string | null>(null);

  async function add(code?: string) {
    const { options } = await callProtected<Enrolment>('POST', 'api/passkeys/options', { code });
    await callRelay('POST', 'api/passkeys', { credential: await createPasskey(options) });
    await onAdded();
  }

  return (
    <>
      <div class="buttons settings-buttons">
        <TaskButton task={add} disabled={offline.value}>
          Add a passkey
        </TaskButton>
        <button type="button" class="button" disabled={offline.value} onClick={() => setTypedCode('')}>
          Add with a code
        </button>
      </div>
      {typedCode !== null && (
        <Dialog
          title="Add a passkey with a code"
          no="Cancel"
          yes="Continue"
          task={() => add(typedCode)}
          onClose={() => setTypedCode(null)}
        >
          <p class="hint">
            With no owner’s passkey at hand, run <code>nod passkey invite</code> where the relay runs.
          </p>
          <Field
            name="Code"
            value={typedCode}
            onChange={setTypedCode}
            placeholder="XXXX-XXXX"
            required
            verbatim
          />
        </Dialog>
      )}
    </>
  );
}
