import { formatCents } from '../../server-push-relay/protocol/money.ts';
import type { TaskMoney } from '../../server-push-relay/protocol/spending.ts';
import { BudgetBar } from '../money/budget-bar.tsx';
import { label } from '../text/words.ts';
import { Notice } from '../ui/notice.tsx';

export function TaskSummary({ latest, money }: { latest: string | null; money: TaskMoney }) {
  return (
    <section class="task-summary panel stack" aria-label="Progress and spending">
      {latest && <p>{label(latest, 300)}</p>}
      <BudgetBar money={money} />
      {!!money.unsettledCents && (
        <Notice tone="warn" icon="alert" title={`${formatCents(money.unsettledCents)} is unsettled`}>
          A caller went silent, and may have spent it. It counts until <code>nod task settle</code> records
          the real cost.
        </Notice>
      )}
    </section>
  );
}
