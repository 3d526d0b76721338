import { Command } from 'commander';
import { messageOf, NodError } from '#protocol/errors.ts';
import { clip, visibleLine } from '#protocol/text.ts';
import { commandLine } from '../../boxes/acts/quoting.ts';
import { type DeskFlags, deskLink } from '../desk-link.ts';
import { withDeskOptions } from '../options.ts';
import { OutputTap } from '../output-tap.ts';
import { interruption, orAfter, soonAfter } from '../patience.ts';
import { NoReply } from '../relay-link.ts';
import { runCommand } from '../run-command.ts';
import { NOTICE_SECONDS, sendNotice } from '../send-notice.ts';

function duration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  if (seconds < 10) return `${(ms / 1000).toFixed(1)} s`;
  if (seconds < 60) return `${seconds} s`;
  return minutes < 60
    ? `${minutes} min ${seconds % 60} s`
    : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

async function run(command: string[], flags: DeskFlags) {
  if (!command[0]) throw new NodError('invalid', 'Give a command to run after --.');
  const relay = deskLink(flags);
  const tap = new OutputTap();
  const interrupted = interruption();
  const startedAt = Date.now();
  const { started, exitCode } = await runCommand(command, tap);
  const took = duration(Date.now() - startedAt);
  process.exitCode = exitCode;

  const ending = exitCode === 0 ? `Finished in ${took}` : `Failed with exit ${exitCode} after ${took}`;
  const text = `${started ? ending : 'Could not start'}: ${clip(visibleLine(commandLine(command)), 2_000)}`;
  const detail = await tap.lastLines();
  await sendNotice(relay, { text, detail }, soonAfter(orAfter(interrupted, NOTICE_SECONDS))).catch((error) =>
    console.error(
      visibleLine(`nod: ${error instanceof NoReply ? '' : 'No notice was sent. '}${messageOf(error)}`),
    ),
  );
}

export const runAndNotifyCommand = () =>
  withDeskOptions(
    new Command('run')
      .description(
        "run a command, then notify with its status, time and last lines; exits with the command's status",
      )
      .usage('[options] -- <command...>')
      .argument('<command...>', 'run with no shell; every flag after its name is its own')
      .passThroughOptions(),
  ).action(run);
