import { hash, randomBytes } from 'node:crypto';
import { dollars } from './wire.ts';

/** What the agent inside a task does. `task` is a task or its id. */
export function createWorker(work, settings) {
  const find = (task) => work.get(task.id ?? task);
  const heldCalls = new Map<string, ((approved: boolean) => void)[]>();
  let calls = 0;

  function whyItAsks(task, cents: number, daily) {
    const total = task.costCents + cents;
    const named = work
      .approvalsOf(task.id)
      .filter(({ id, state }) => state === 'approved' && !id.startsWith(`${task.id}.budget.`))
      .reduce((sum, { costCents }) => sum + costCents, 0);
    if (cents <= 0) return undefined;
    if (total > task.budgetCents)
      return `Budget ${dollars(task.budgetCents)}, spent ${dollars(task.costCents)}.`;
    if (daily && daily.spentCents + cents > daily.limitCents)
      return `${daily.app} has spent ${dollars(daily.spentCents)} today, over its ${dollars(daily.limitCents)} a day.`;
    if (cents > settings.approvalThresholdCents && total > named)
      return `Spends above ${dollars(settings.approvalThresholdCents)} always ask.`;
  }

  return {
    /** Lets the calls that were waiting for this approval go on. */
    pickUp({ id, state }) {
      for (const call of heldCalls.get(id) ?? []) call(state === 'approved');
      heldCalls.delete(id);
    },

    /** A paid call. Gives its approval, or undefined when it ran without asking. */
    spend(
      taskOrId,
      { cents, tool = 'shop.order', payee, purpose, input = { cents, payee, purpose }, daily },
    ) {
      const task = find(taskOrId);
      const key = `call-${++calls}`;
      const run = (approved: boolean) => {
        if (!approved)
          return void work.record(task.id, 'tool.result', { key, ok: false, error: 'not approved' });
        work.record(task.id, 'tool.call', { key, tool, input });
        const result = { key, ok: true, output: { receipt: key }, cents: cents || undefined };
        work.record(task.id, 'tool.result', result, { costCents: task.costCents + cents });
      };
      const ending = whyItAsks(task, cents, daily);
      if (!ending) return run(true);
      const question = `Spend ${dollars(cents)}${payee ? ` to ${payee}` : ''} on ${tool}${purpose ? ` (${purpose})` : ''}? ${ending}`;
      const action = `budget.${tool}:${hash('sha256', JSON.stringify(input)).slice(0, 16)}`;
      const approval = work.raise(task.id, action, { question, costCents: cents, payee, purpose });
      if (approval.state === 'pending')
        heldCalls.set(approval.id, [...(heldCalls.get(approval.id) ?? []), run]);
      else run(approval.state === 'approved');
      return approval;
    },

    /** An explicit ask. `key` is the id after the task's, `command` makes it a shell hook's, `garble` spoils its event. */
    ask(task, { command, key, garble, ...fields } = {}) {
      const question = command ? `Run this command? ${command.slice(0, 500)}` : 'Shall I go ahead?';
      const fresh = `task.${command ? 'hook' : 'mcp.ask'}.${randomBytes(6).toString('hex')}`;
      return work.raise(find(task).id, key ?? fresh, { question, ...fields }, garble);
    },

    step(task, text: string, data = undefined) {
      const changes = { step: text.slice(0, 200), ...(data?.summary && { summary: text }) };
      return work.record(find(task).id, 'task.step', { text, data }, changes);
    },

    /** Model use, which counts against the budget and never asks. */
    think(task, cents: number) {
      const { id, costCents } = find(task);
      return work.record(id, 'cost', { cents, what: 'model' }, { costCents: costCents + cents });
    },

    /** `state` is done, failed or undone. */
    finish: (task, { state = 'done', ...words } = {}) => work.end(find(task).id, { state, ...words }),
  };
}
