import type { BudgetStanding, SessionBudget } from '#protocol/spending.ts';
import type { Usage } from '#protocol/usage.ts';

/** The sum of what is known, which is a floor. Null when nothing is. */
function known(figures: (number | null | undefined)[]): number | null {
  const numbers = figures.filter((figure) => typeof figure === 'number');
  return numbers.length > 0 ? numbers.reduce((sum, figure) => sum + figure) : null;
}

export function standingOf(budget: SessionBudget, usage: Usage | null): BudgetStanding {
  const usedTokens = known([usage?.promptTokens, usage?.completionTokens]);
  const dollars = usage?.costUsd ?? known(usage?.turns.map((turn) => turn.costUsd) ?? []);
  // The box reports floats, and 0.1 + 0.2 must not pass a budget of 30 cents.
  const usedCents = dollars === null ? null : Number((dollars * 100).toFixed(6));
  const over = (used: number | null, most: number | null) => used !== null && most !== null && used > most;
  return {
    ...budget,
    usedTokens,
    usedCents,
    passed: over(usedTokens, budget.maxTokens) || over(usedCents, budget.maxCents),
  };
}

export function isLooser(wanted: SessionBudget, current: SessionBudget | null): boolean {
  const limits = ['maxTokens', 'maxCents'] as const;
  return limits.some(
    (limit) => (wanted[limit] ?? Number.POSITIVE_INFINITY) > (current?.[limit] ?? Number.POSITIVE_INFINITY),
  );
}
