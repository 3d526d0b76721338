import { formatCents, whyItAsks } from '#protocol/money.ts';
import type { Spend, TaskMoney } from '#protocol/spending.ts';
import { lookUp, plainWord } from '../text/words.ts';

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

/** A budget can be raised, or money freed, while a call is asking. That answers nothing. */
export function reasonsToAsk({ why, cents }: Pick<Spend, 'why' | 'cents'>, money?: TaskMoney | null) {
  const fitsNow = money && !balanceOf(money, cents).over;
  const words = { ...whyItAsks, ...(fitsNow && { budget: 'Was over the task’s budget when it asked.' }) };
  return why.map((reason) => lookUp(words, reason) ?? `Reason: ${plainWord(reason)}.`).join(' ');
}
