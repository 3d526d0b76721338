import './answer.css';
import type { Approval, Verdict } from '../../server-push-relay/protocol/approval.ts';
import { formatCents } from '../../server-push-relay/protocol/money.ts';
import { allowWithPasskey, decide, withdrawDecision } from '../state/actions.ts';
import { offline } from '../state/cache.ts';
import { hasWebAuthn, NO_WEBAUTHN } from '../state/passkeys.ts';
import { Icon } from '../ui/icon.tsx';
import { Failure, Notice } from '../ui/notice.tsx';
import { shortcutsOn, useShortcuts } from '../ui/shortcuts.ts';
import { useTask } from '../ui/use-task.ts';
import { mayDecide } from './lookups.ts';
import type { Stage } from './stage.ts';

interface Props {
  approval: Approval;
  stage: Stage;
  guarded: boolean;
  keyboard: boolean;
  onDismiss?: () => void;
}

function whyNoPasskey() {
  if (!hasWebAuthn) return NO_WEBAUTHN;
  return offline.value ? 'Approving this needs a passkey, and so a connection. You can still deny it.' : null;
}

/** The foot of a card: its buttons, or where the answer stands. */
export function Answer({ approval, stage, guarded, keyboard, onDismiss }: Props) {
  const deciding = useTask();
  const withdrawing = useTask();
  const asking = stage.name === 'waiting' && mayDecide.value;
  const keys = keyboard && asking && shortcutsOn.value;
  const { needsPasskey: gated, spend } = approval;
  const obstacle = gated ? whyNoPasskey() : null;

  const answer = (verdict: Verdict) => (event: Event) => {
    if (guarded || (event instanceof KeyboardEvent && event.repeat)) return;
    if (verdict === 'allow' && obstacle) return;
    // The pressed button is about to go, and would take the keyboard's place on the page with it.
    if (event.target instanceof Element) event.target.closest('article')?.focus({ preventScroll: true });
    deciding.run(() =>
      gated && verdict === 'allow' ? allowWithPasskey(approval) : decide(approval, verdict),
    );
  };
  async function withdraw() {
    if (!(await withdrawDecision(approval.id)))
      throw new Error('Too late to withdraw: it was already on its way.');
  }
  useShortcuts({ 'Shift+a': answer('allow'), 'Shift+d': answer('deny') }, keys);

  const action =
    stage.name === 'queued' ? (
      <button
        type="button"
        class="button small"
        aria-disabled={guarded}
        onClick={() => guarded || withdrawing.run(withdraw)}
      >
        Withdraw
      </button>
    ) : (
      stage.name === 'lost' &&
      onDismiss && (
        <button type="button" class="button small" onClick={onDismiss}>
          Dismiss
        </button>
      )
    );

  return (
    <div class="answer">
      <Failure message={deciding.failure ?? withdrawing.failure} />
      {asking && obstacle && <p class="hint">{obstacle}</p>}
      {asking && (
        <div class="answer-buttons">
          <button
            type="button"
            class="button"
            aria-disabled={guarded}
            aria-keyshortcuts={keys ? 'Shift+D' : undefined}
            onClick={answer('deny')}
          >
            <Icon name="cross" /> Deny
          </button>
          <button
            type="button"
            class="button primary"
            disabled={obstacle !== null}
            aria-disabled={guarded || (gated && deciding.busy)}
            aria-keyshortcuts={keys ? 'Shift+A' : undefined}
            onClick={answer('allow')}
          >
            {!spend && <Icon name={gated ? 'lock' : 'check'} />}{' '}
            <span>
              Approve{spend && ` ${formatCents(spend.cents)}`}
              {gated && <small> with passkey</small>}
            </span>
          </button>
        </div>
      )}
      <div role="status">
        {!asking && (
          <Notice tone={stage.tone} icon={stage.icon} title={stage.headline} action={action}>
            {stage.name === 'waiting' ? 'This device can only watch.' : stage.explanation}
          </Notice>
        )}
      </div>
    </div>
  );
}
