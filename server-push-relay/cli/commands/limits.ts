import { Command } from 'commander';
import type { BoxList } from '#protocol/box.ts';
import { formatCents } from '#protocol/money.ts';
import type { SpendingLimits } from '#protocol/spending.ts';
import { dataOption, dollars } from '../options.ts';
import { pick } from '../pick.ts';
import { localRelay } from '../relay-link.ts';

export const limitsCommand = () =>
  new Command('limits')
    .description("show or change a box's spending limits")
    .argument('[box]', 'its id or name', 'desk')
    .option('--threshold <dollars>', 'one call above this always asks', dollars)
    .option('--default-budget <dollars>', 'the budget of a task that names none', dollars)
    .addOption(dataOption())
    .action(async (typed, { data, threshold, defaultBudget }) => {
      const relay = localRelay(data);
      const { id } = pick((await relay<BoxList>('GET', '/api/boxes')).boxes, typed, 'box');
      const changes = { approvalThresholdCents: threshold, defaultBudgetCents: defaultBudget };
      const now = await relay<SpendingLimits>('PATCH', `/api/boxes/${id}/spending`, changes);
      console.log(
        `Threshold       ${formatCents(now.approvalThresholdCents)}\nDefault budget  ${formatCents(now.defaultBudgetCents)}`,
      );
    });
