import * as z from 'zod/mini';
import { NodError } from '#protocol/errors.ts';
import { formatCents } from '#protocol/money.ts';
import { SpendingLimits } from '#protocol/spending.ts';
import { clip } from '#protocol/text.ts';
import type { Clock } from '../../system/clock.ts';
import type { Controls } from '../controls.ts';
import { readable } from '../lenient.ts';
import { activityPage } from './activity.ts';
import { type GurtosClient, List } from './client.ts';
import type { Journal } from './journal.ts';
import { failureOf, refusalOf, unconfirmed } from './refusals.ts';
import { sessionOf, Task } from './tasks.ts';

export type GurtosControls = Pick<Controls, 'tasks' | 'undo' | 'spending' | 'transcript'>;

const MOST_BUDGET_CENTS = 100_000;
const MOST_TITLE_UNITS = 200;
// Without a valid token, health answers 200 and leaves the tools out.
const Health = z.object({ tools: List });

function checkBudget(name: string, cents = 0) {
  if (cents > MOST_BUDGET_CENTS)
    throw new NodError('invalid', `${name} can be ${formatCents(MOST_BUDGET_CENTS)} at most.`);
}

export function gurtosControls(
  client: GurtosClient,
  journal: Journal,
  clock: Clock,
  onSpending: (spending: SpendingLimits) => void,
): GurtosControls {
  const read = <Shape>(path: string, schema: z.ZodMiniType<Shape>) =>
    client.read(path, schema).catch((error) => Promise.reject(failureOf(error, false)));

  async function change<Shape>(method: string, path: string, schema: z.ZodMiniType<Shape>, body?: object) {
    const reply = await client
      .call(method, path, body)
      .catch((error) => Promise.reject(failureOf(error, true)));
    if (reply.status !== 200) throw refusalOf(reply, client.url);
    const parsed = schema.safeParse(reply.body);
    if (!parsed.success) throw unconfirmed('its answer could not be read');
    return parsed.data;
  }

  function noted(spending: SpendingLimits) {
    onSpending(spending);
    return spending;
  }

  return {
    tasks: {
      async start({ title, goal, budgetCents, tools }) {
        checkBudget("A GurtOS task's budget", budgetCents);
        const fitting = title.length > MOST_TITLE_UNITS ? clip(title, MOST_TITLE_UNITS / 2) : title;
        const task = await change('POST', '/tasks', Task, {
          title: fitting,
          prompt: goal,
          budgetCents,
          tools,
        });
        // The stream can be ahead of the reply, or have brought only the task's first event.
        const followed = journal.tasks.get(task.id);
        return sessionOf(
          followed && followed.state !== 'queued' ? followed : { ...task, updatedAt: clock.now() },
        );
      },
      tools: async () => readable(z.string(), (await read('/health', Health)).tools),
    },
    async undo(id) {
      await change('POST', `/tasks/${encodeURIComponent(id)}/undo`, Task);
    },
    spending: {
      read: async () => noted(await read('/settings', SpendingLimits)),
      async change({ approvalThresholdCents, defaultBudgetCents }) {
        // GurtOS takes a larger one, and then refuses every task that names no budget.
        checkBudget('The default budget on GurtOS', defaultBudgetCents);
        return noted(
          await change('PATCH', '/settings', SpendingLimits, { approvalThresholdCents, defaultBudgetCents }),
        );
      },
    },
    transcript: async (id, { after }) =>
      activityPage(
        await read(`/log?task=${encodeURIComponent(id)}&after=${after}`, List),
        after,
        clock.now(),
      ),
  };
}
