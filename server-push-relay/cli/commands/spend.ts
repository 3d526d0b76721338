import { Command } from 'commander';
import { spendTitle } from '../../boxes/desk/wording.ts';
import type { SpendReply, SpendRequest } from '../../protocol/desk.ts';
import { messageOf, NodError } from '../../protocol/errors.ts';
import { limits } from '../../protocol/limits.ts';
import { repeat, systemClock } from '../../system/clock.ts';
import { newId, sha256 } from '../../system/secrets.ts';
import { type DeskFlags, deskLink, withDeskOptions } from '../desk-link.ts';
import { dollars, seconds, setting } from '../options.ts';
import type { CallRelay } from '../relay-link.ts';
import { runCommand } from '../run-command.ts';
import { patience, persist, waitForAnswer } from '../wait.ts';

interface Flags extends DeskFlags {
  task?: string;
  budget?: number;
  to?: string;
  for?: string;
  key?: string;
  timeout?: number;
}

function explain(
  { status, answeredBy, exitCode }: SpendReply,
  isKept: boolean,
): [message: string, exitCode: number] {
  if (status === 'denied') return [`Denied by ${answeredBy}. The command did not run.`, 1];
  if (status === 'settled')
    return ['This key has already run, so the command did not run again.', exitCode ?? 0];
  if (status === 'taken')
    return [
      'Another run was granted this key and has not reported back, so the command did not run again.',
      2,
    ];
  return [
    `No answer. The command did not run.${status === 'pending' && isKept ? ' Use the same --key to keep waiting.' : ''}`,
    2,
  ];
}

async function runAndSettle(
  relay: CallRelay,
  request: SpendRequest,
  callId: string,
  command: string[],
): Promise<number> {
  // Repeating the request tells the relay that this run is alive, so that its money does not show as unsettled.
  const stillHere = () => relay('POST', '/agent/spend', { ...request, waitSeconds: 0 }).catch(() => {});
  const stopReporting = repeat(systemClock, limits.silentCallMs / 3, stillHere);
  const { started, exitCode } = await runCommand(command).finally(stopReporting);
  // A command that failed may still have paid, so only one that never started is free.
  const report = started
    ? (['/agent/settle', { callId, cents: request.cents, exitCode }] as const)
    : (['/agent/release', { callId, attempt: request.attempt, keep: true }] as const);
  await persist(() => relay('POST', report[0], report[1])).catch((error) => {
    console.error(`nod: The cost could not be settled, and shows as unsettled. ${messageOf(error)}`);
  });
  return exitCode;
}

async function spend(cents: number, command: string[], flags: Flags) {
  if (!command[0]) throw new NodError('invalid', 'Give a command to run after --.');
  const relay = deskLink(flags);
  const isKept = flags.key !== undefined;
  const key = flags.key?.trim() ?? newId(16);
  // A key has to find its earlier run, so without a task it names one.
  const task = flags.task ?? `spend:${sha256(key).slice(0, 16)}`;
  const request = {
    task,
    title: flags.task ?? spendTitle({ cents, payee: flags.to, purpose: flags.for }),
    budgetCents: flags.budget,
    cents,
    tool: 'command',
    command,
    payee: flags.to,
    purpose: flags.for,
    key,
    attempt: newId(16),
  };

  const { signal, release } = patience(flags.timeout);
  const reply = await waitForAnswer<SpendReply>(relay, '/agent/spend', request, signal).finally(release);
  const goAhead = reply.granted && !signal.aborted;
  if (goAhead) process.exitCode = await runAndSettle(relay, request, reply.callId, command);
  else {
    if (signal.aborted)
      await relay('POST', '/agent/release', { callId: reply.callId, attempt: request.attempt, keep: isKept });
    const [message, exitCode] = explain(reply, isKept);
    console.error(message);
    process.exitCode = exitCode;
  }

  const mayGoOn =
    isKept && (goAhead ? process.exitCode === 126 || process.exitCode === 127 : reply.status !== 'denied');
  if (flags.task !== undefined || mayGoOn) return;
  await relay('POST', '/agent/tasks/end', { task, state: process.exitCode === 0 ? 'done' : 'failed' }).catch(
    () => {},
  );
}

export const spendCommand = () =>
  withDeskOptions(
    new Command('spend')
      .description(
        "run a command that costs money, asking first if it is over a limit; exits with the command's status, or 1 if denied",
      )
      .usage('<dollars> [options] -- <command...>')
      .argument('<dollars>', 'such as 3, 3.50 or 3,50', dollars)
      .argument('<command...>')
      .addOption(setting('--task <name>', 'the task whose budget this counts against; made on first use'))
      .addOption(setting('--budget <dollars>', "the task's budget, which can never be raised", dollars))
      .option('--to <payee>', 'who is paid')
      .option('--for <purpose>', 'what it is for')
      .option('--key <key>', 'names this action, which then runs at most once')
      .addOption(setting('--timeout <seconds>', 'stop waiting for an answer after this long', seconds)),
  ).action(spend);
