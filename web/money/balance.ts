import { formatCents } from '#protocol/money.ts';
import type { TaskMoney } from '#protocol/spending.ts';

/** All that counts against the budget, and where that leaves it. With a part unknown, it is only a bound. */
export function balanceOf(
  { budgetCents, spentCents, reservedCents, unsettledCents }: TaskMoney,
  callCents = 0,
) {
  const total = spentCents + (reservedCents ?? 0) + (unsettledCents ?? 0) + callCents;
  const exact = reservedCents !== null && unsettledCents !== null;
  const over = total > budgetCents;
  const words = over
    ? `${exact ? '' : 'at least '}${formatCents(total - budgetCents)} over`
    : `${exact ? '' : 'at most '}${formatCents(Math.floor(budgetCents - total))} left`;
  return { total, over, words };
}
