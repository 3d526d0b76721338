import { expect, test } from 'vitest';
import { balanceOf } from '../../web/money/balance.ts';

const known = { budgetCents: 1000, spentCents: 400, reservedCents: 200, unsettledCents: 100 };
const partly = { ...known, reservedCents: null, unsettledCents: null };

test.each([
  [known, 0, '$3.00 left'],
  [known, 300, '$0.00 left'],
  [known, 301, '$0.01 over'],
  [partly, 100, 'at most $5.00 left'],
  [partly, 700, 'at least $1.00 over'],
  [{ ...known, spentCents: 400.2 }, 0, '$2.99 left'],
  [{ ...known, spentCents: 400.2 }, 300, '$0.01 over'],
])('%o with a call of %i cents is %s', (money, call, words) => {
  expect(balanceOf(money, call)).toMatchObject({ words, over: words.endsWith('over') });
});
