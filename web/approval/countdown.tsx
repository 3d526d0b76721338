import type { Approval } from '#protocol/approval.ts';
import { now } from '../state/clock.ts';
import { ago, timeLeft } from '../text/time.ts';

const URGENT_MS = 60_000;

/** The time left, or the age of an approval that has no deadline to meet. */
export function Countdown({ approval: { status, createdAt, expiresAt } }: { approval: Approval }) {
  if (status !== 'pending' || expiresAt === null) {
    return <span class="countdown">{ago(now.value - createdAt)}</span>;
  }
  const remaining = expiresAt - now.value;
  return <span class={remaining < URGENT_MS ? 'countdown urgent' : 'countdown'}>{timeLeft(remaining)}</span>;
}
