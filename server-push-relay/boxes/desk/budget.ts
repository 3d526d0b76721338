import { NodError } from '#protocol/errors.ts';
import { formatCents } from '#protocol/money.ts';
import { parseStored } from '../../store/stored-json.ts';
import type { DeskTables, Task } from './tables.ts';

const NAMED_KEPT = 100;

export function budgetOf(tables: DeskTables, { state, budgetFrom, budgetCents }: Task): number {
  if (state !== 'running' || budgetFrom === 'caller' || budgetFrom === 'imposed') return budgetCents;
  const { defaultBudgetCents } = tables.limits();
  return budgetFrom === 'default' ? defaultBudgetCents : Math.min(budgetCents, defaultBudgetCents);
}

/** A caller's word on the budget of a task that exists. It can only lower it. */
export function nameBudget(tables: DeskTables, task: Task, cents: number | undefined): Task {
  if (cents === undefined) return task;
  const named = parseStored<number[]>(task.namedBudgets);
  const { budgetFrom } = task;
  // Naming a budget again is no wish to undo what someone else has made of it since.
  if (
    named.includes(cents) &&
    (budgetFrom === 'imposed' || (budgetFrom === 'caller' && cents === task.budgetCents))
  )
    return task;

  const most = budgetFrom === 'unknown' ? task.budgetCents : budgetOf(tables, task);
  if (cents > most) {
    throw new NodError(
      'conflict',
      `This task's budget is ${formatCents(budgetOf(tables, task))}, and a caller cannot raise it. An owner can, in the app.`,
    );
  }
  return tables.save('desk_tasks', {
    ...task,
    budgetCents: cents,
    budgetFrom: budgetFrom === 'imposed' ? budgetFrom : 'caller',
    namedBudgets: JSON.stringify([...new Set([...named, cents])].slice(-NAMED_KEPT)),
    updatedAt: tables.clock.now(),
  });
}

export const imposeBudget = (tables: DeskTables, task: Task, budgetCents: number): Task =>
  tables.save('desk_tasks', { ...task, budgetCents, budgetFrom: 'imposed', updatedAt: tables.clock.now() });
