import { Command } from 'commander';
import type { AskReply } from '../../protocol/desk.ts';
import { newId } from '../../system/secrets.ts';
import { type DeskFlags, deskLink, withDeskOptions } from '../desk-link.ts';
import { seconds, setting } from '../options.ts';
import { patience, waitForAnswer } from '../wait.ts';

async function ask(words: string[], flags: DeskFlags & { task?: string; key?: string; timeout?: number }) {
  const relay = deskLink(flags);
  const ownsQuestion = flags.key === undefined;
  const key = flags.key ?? newId(16);
  const request = {
    question: words.join(' '),
    key,
    task: flags.task,
    timeoutSeconds: ownsQuestion ? flags.timeout : undefined,
  };

  const { signal, release } = patience(flags.timeout);
  let reply = await waitForAnswer<AskReply>(relay, '/agent/ask', request, signal).finally(release);
  // An answer can land just before the withdrawal, and then it counts.
  if (reply.pending && ownsQuestion)
    reply = await relay<AskReply>('POST', '/agent/withdraw', { key, task: flags.task });

  if (reply.status === 'approved' || reply.status === 'denied') {
    console.log(`${reply.approved ? 'Approved' : 'Denied'} by ${reply.answeredBy}.`);
    process.exitCode = reply.approved ? 0 : 1;
  } else {
    console.error(
      reply.pending
        ? 'No answer yet. Ask with the same --key to keep waiting.'
        : 'No answer. The question is closed.',
    );
    process.exitCode = 2;
  }
}

export const askCommand = () =>
  withDeskOptions(
    new Command('ask')
      .description('ask a person and wait: exits 0 if allowed, 1 if denied, 2 with no answer or on an error')
      .argument('<question...>')
      // No variable for this one: left set in a shell, it would hand one answer to every later question.
      .option('--key <key>', 'the same key finds the same question, and its answer, again')
      .addOption(setting('--timeout <seconds>', 'stop waiting after this long', seconds))
      .addOption(setting('--task <name>', 'the task that this question belongs to; made on first use')),
  ).action(ask);
