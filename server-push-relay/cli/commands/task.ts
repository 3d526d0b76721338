import { Command } from 'commander';
import type { BoxList } from '#protocol/box.ts';
import { type TaskInfo, type TaskList, type TaskReply, taskEndings } from '#protocol/desk.ts';
import { formatCents } from '#protocol/money.ts';
import type { SpendingLimits } from '#protocol/spending.ts';
import { visibleLine } from '#protocol/text.ts';
import { advise, nodCommand } from '../../agents/spelling.ts';
import { deskLink } from '../../system/desk-link.ts';
import { dataOption, dollars, oneOf, withDeskOptions } from '../options.ts';
import { managedRelay, withPermits } from '../permit.ts';
import { pick } from '../pick.ts';
import { printJson, printTable } from '../print.ts';

function printTasks(tasks: TaskInfo[]) {
  if (tasks.length === 0) return advise('No tasks yet. "nod spend --task NAME" makes one.');
  const money = (task: TaskInfo) =>
    [task.budgetCents, task.spentCents, task.reservedCents, task.unsettledCents].map((cents) =>
      formatCents(cents ?? 0),
    );
  printTable(
    ['ID', 'NAME', 'AGENT', 'STATE', 'BUDGET', 'SPENT', 'RESERVED', 'UNSETTLED'],
    tasks.map((task) => [task.id, task.name, task.agent, task.state, ...money(task)]),
  );
  for (const { callId, what } of tasks.flatMap((task) => task.unsettledCalls)) {
    console.log(
      `Unsettled: ${visibleLine(what)}. Once you know its cost: ${nodCommand(`task settle ${callId} DOLLARS`)}`,
    );
  }
}

export function taskCommand() {
  const command = new Command('task').description("list or end the desk's tasks");
  const sub = (name: string, description: string) =>
    withDeskOptions(command.command(name, { isDefault: name === 'list' }).description(description));

  sub('list', 'list tasks with their money')
    .option('--json', 'print JSON')
    .action(async (flags) => {
      const { tasks } = await deskLink(flags)<TaskList>('GET', '/agent/tasks');
      if (flags.json) printJson({ tasks });
      else printTasks(tasks);
    });
  sub('end', 'end a task, which withdraws its pending approvals')
    .argument('<task>', 'its name or id')
    .option('--as <state>', taskEndings.join(', '), oneOf(taskEndings), 'done')
    .action(async (task, flags) =>
      printTasks([
        (await deskLink(flags)<TaskReply>('POST', '/agent/tasks/end', { task, state: flags.as })).task,
      ]),
    );
  sub('settle', 'give the real cost of a call whose caller went silent')
    .argument('<call>')
    .argument('<dollars>', 'what it cost, or 0', dollars)
    .action(async (callId, cents, flags) =>
      printTasks([
        (await withPermits(deskLink(flags))<TaskReply>('POST', '/agent/settle', { callId, cents })).task,
      ]),
    );
  return command;
}

export const limitsCommand = () =>
  new Command('limits')
    .description("show or change a box's spending limits")
    .argument('[box]', 'its id or name', 'desk')
    .option('--threshold <dollars>', 'one call above this always asks', dollars)
    .option('--default-budget <dollars>', 'the budget of a task that names none', dollars)
    .addOption(dataOption())
    .action(async (typed, { data, threshold, defaultBudget }) => {
      const relay = managedRelay(data);
      const { id } = pick((await relay<BoxList>('GET', '/api/boxes')).boxes, typed, 'box');
      const changes = { approvalThresholdCents: threshold, defaultBudgetCents: defaultBudget };
      const now = await relay<SpendingLimits>('PATCH', `/api/boxes/${id}/spending`, changes);
      console.log(
        `Threshold       ${formatCents(now.approvalThresholdCents)}\nDefault budget  ${formatCents(now.defaultBudgetCents)}`,
      );
    });
