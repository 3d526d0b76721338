import type { AskReply, AskRequest } from '../../protocol/desk.ts';
import { messageOf, NodError } from '../../protocol/errors.ts';
import { visibleLine } from '../../protocol/text.ts';
import { newId } from '../../system/secrets.ts';
import { checkQuestion } from '../ambiguity.ts';
import { type DeskFlags, deskLink, withDeskOptions } from '../desk-link.ts';
import { seconds, setting } from '../options.ts';
import { interruption, lastMoment, orAfter } from '../patience.ts';
import type { CallRelay } from '../relay-link.ts';
import { caller, LEASE_NOTE, persist, waitForAnswer } from '../wait.ts';
import { GuardedCommand } from '../words.ts';

interface Flags extends DeskFlags {
  task?: string;
  key?: string;
  timeout?: number;
}

const withdraw = (relay: CallRelay, { key, task }: AskRequest) =>
  persist<AskReply>(relay, '/agent/withdraw', { key, task }, lastMoment()).catch((error) => {
    const code = error instanceof NodError && error.code;
    if (code === 'not_found') throw new NodError(code, 'Stopped before the question reached the relay.');
    if (code !== 'unavailable') throw error;
    throw new NodError('unavailable', `Stopped with no answer. ${messageOf(error)} ${LEASE_NOTE}`);
  });

function explain(reply: AskReply | undefined, interrupted: boolean): [message: string, exitCode: number] {
  if (!reply) return ['The relay did not reply. Ask with the same --key to keep waiting.', 2];
  if (reply.pending) return ['No answer yet. Ask with the same --key to keep waiting.', 2];
  if (reply.status === 'denied') return [`Denied by ${reply.answeredBy}.`, 1];
  if (reply.status !== 'approved') return ['No answer. The question is closed.', 2];
  // Whoever stopped this command does not want the next one to run.
  if (interrupted) return [`Approved by ${reply.answeredBy}, but this command was interrupted.`, 2];
  return [`Approved by ${reply.answeredBy}.`, 0];
}

async function ask(words: string[], flags: Flags) {
  const relay = deskLink(flags);
  const isKept = flags.key !== undefined;
  const interrupted = interruption();
  const stop = orAfter(interrupted, flags.timeout);
  const startedAt = Date.now();
  const secondsLeft = (timeout: number) =>
    Math.max(timeout - Math.floor((Date.now() - startedAt) / 1000), 0.001);
  const newRequest = () => ({
    ...caller(isKept),
    question: words.join(' '),
    key: flags.key ?? newId(16),
    task: flags.task,
    timeoutSeconds: isKept ? undefined : flags.timeout && secondsLeft(flags.timeout),
  });

  let { request, reply } = await waitForAnswer<AskReply, AskRequest>(relay, '/agent/ask', newRequest, stop);
  // An answer can land just before the withdrawal, and then it counts.
  if (!isKept && (!reply || reply.pending)) reply = await withdraw(relay, request);

  const [message, exitCode] = explain(reply, interrupted.aborted);
  console[exitCode === 2 ? 'error' : 'log'](visibleLine(message));
  process.exitCode = exitCode;
}

export const askCommand = () =>
  withDeskOptions(
    new GuardedCommand('ask', checkQuestion)
      .description('ask a person and wait: exits 0 if allowed, 1 if denied, 2 with no answer or on an error')
      .argument('<question...>', 'in quotes, and after -- if it could start with a dash')
      // No variable for this one: left set in a shell, it would hand one answer to every later question.
      .option('--key <key>', 'finds the same question, and its answer, again; a key belongs to its task')
      .addOption(setting('--timeout <seconds>', 'stop waiting after this long', seconds))
      .addOption(setting('--task <name>', 'the task that this question belongs to; made on first use')),
  ).action(ask);
