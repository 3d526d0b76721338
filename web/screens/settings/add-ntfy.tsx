import { useState } from 'preact/hooks';
import { callProtected } from '../../state/actions.ts';
import { Dialog } from '../../ui/dialog.tsx';
import { Check, Field } from '../../ui/form.tsx';
import { Notice } from '../../ui/notice.tsx';

export function AddNtfy({ onClose }: { onClose: () => void }) {
  const [server, setServer] = useState('https://ntfy.sh');
  const [secret, setSecret] = useState('');
  const [user, setUser] = useState('');
  const [hideDetails, setHideDetails] = useState(false);
  const login = user.trim() ? { user, password: secret } : { token: secret };
  const add = () => callProtected('POST', 'api/ntfy-channels', { server, ...login, hideDetails });
  return (
    <Dialog title="Add an ntfy channel" no="Cancel" yes="Add channel" task={add} onClose={onClose}>
      <p class="hint">The ntfy app shows buttons on an iPhone, and works without Google’s services.</p>
      <Notice tone="warn" icon="alert">
        The ntfy server can read the text of each notification and use its buttons. Choose one you trust.
      </Notice>
      <Field name="Server" value={server} onChange={setServer} required verbatim />
      <Field name="User (optional)" value={user} onChange={setUser} verbatim />
      <Field
        name={user.trim() ? 'Password' : 'Access token (optional)'}
        value={secret}
        onChange={setSecret}
        verbatim
        concealed
      />
      <Check name="Hide details" on={hideDetails} onChange={setHideDetails}>
        name only the box, and offer only Review
      </Check>
    </Dialog>
  );
}
