import type { Approval } from '#protocol/approval.ts';
import { allowedSoFar, stillNeeded } from '#protocol/tally.ts';
import { label } from '../../text/words.ts';
import { Icon } from '../../ui/icon.tsx';

/** Who has allowed, and who still has to. The card holds its room from before it arrives. */
export function Tally({ approval }: { approval: Approval }) {
  return (
    <div class="card-tally">
      <Icon name="people" />
      <p aria-live="polite">
        <strong>{allowedSoFar(approval, label)}</strong>{' '}
        <span class="hint">{stillNeeded(approval, label)}</span>
      </p>
    </div>
  );
}
