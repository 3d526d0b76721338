import './budget-bar.css';
import { formatCents } from '#protocol/money.ts';
import type { TaskMoney } from '#protocol/spending.ts';
import { Bar } from '../ui/bar.tsx';
import { balanceOf } from './balance.ts';

interface Props {
  money: TaskMoney;
  /** A call that is asking, and so is not in `money` yet. */
  call?: { name: string; cents: number };
}

export function BudgetBar({ money, call }: Props) {
  const { budgetCents, spentCents, reservedCents, unsettledCents } = money;
  const { total, over, words } = balanceOf(money, call?.cents);
  const parts = [
    { name: 'Spent', cents: spentCents, shown: true },
    { name: 'Reserved', cents: reservedCents, shown: true },
    // It is a kind of reserved money, so one "unknown" covers both.
    {
      name: 'Unsettled',
      cents: unsettledCents,
      shown: unsettledCents !== 0 && (unsettledCents ?? reservedCents) !== null,
    },
    ...(call ? [{ ...call, shown: true }] : []),
  ];
  return (
    <div class="budget-bar">
      <p>
        <span>Budget {formatCents(budgetCents)}</span>{' '}
        <strong data-tone={over ? 'bad' : undefined}>
          {words}
          {call && ' with this'}
        </strong>
      </p>
      <Bar parts={parts.map(({ cents }) => cents)} full={Math.max(total, budgetCents)} limit={budgetCents} />
      <dl>
        {parts.map(
          ({ name, cents, shown }, series) =>
            shown && (
              <div key={name}>
                <dt class="swatch" data-series={series}>
                  {name}
                </dt>
                <dd class={cents === null ? 'hint' : undefined}>
                  {cents === null ? 'unknown' : formatCents(cents)}
                </dd>
              </div>
            ),
        )}
      </dl>
    </div>
  );
}
