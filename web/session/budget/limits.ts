import { formatCents } from '#protocol/money.ts';
import type { BudgetStanding, SessionBudget } from '#protocol/spending.ts';
import { centsIn, readCount } from '../../text/amounts.ts';
import { count } from '../../text/words.ts';

export interface TypedLimits {
  tokenLimit: string;
  dollarLimit: string;
}

/** Blank is no limit. Throws on one that cannot be read, because leaving it out would lift it. */
export function readLimits({ tokenLimit, dollarLimit }: TypedLimits): SessionBudget {
  const maxTokens = readCount(tokenLimit);
  if (maxTokens === null && tokenLimit.trim())
    throw new Error('Token limit: Write a whole amount above zero, such as 200k or 150,000.');
  return { maxTokens, maxCents: dollarLimit.trim() ? centsIn('Dollar limit', dollarLimit) : null };
}

export const typedLimits = (budget: SessionBudget | null): TypedLimits => ({
  tokenLimit: budget && budget.maxTokens !== null ? count(budget.maxTokens) : '',
  dollarLimit: budget && budget.maxCents !== null ? formatCents(budget.maxCents) : '',
});

export function describeUse({ usedTokens, maxTokens, usedCents, maxCents }: BudgetStanding): string {
  const part = (used: number | null, most: number | null, format: (value: number) => string, unit = '') =>
    most === null ? [] : `${used === null ? 'unknown' : format(used)} of ${format(most)}${unit}`;
  return [part(usedTokens, maxTokens, count, ' tokens'), part(usedCents, maxCents, formatCents)]
    .flat()
    .join(', ');
}
