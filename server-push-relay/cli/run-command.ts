import { once } from 'node:events';
import { constants } from 'node:os';
import spawn from 'cross-spawn';
import { visibleLine } from '#protocol/text.ts';
import { STOP_SIGNALS } from '../system/patience.ts';
import type { OutputTap } from './output-tap.ts';

/** Node throws some failures to start and emits the others. Here they all reject. */
async function start(program: string, args: string[], tap?: OutputTap) {
  const child = spawn(program, args, { stdio: tap ? ['inherit', ...tap.stdio] : 'inherit' });
  await once(child, 'spawn');
  tap?.listen(child);
  return child;
}

/** Runs a program with no shell, bar the one that a batch file needs. Its exit code follows the shell's conventions. */
export async function runCommand(
  [program = '', ...args]: string[],
  tap?: OutputTap,
): Promise<{
  started: boolean;
  exitCode: number;
}> {
  const child = await start(program, args, tap).catch(({ code }: NodeJS.ErrnoException) => code);
  if (typeof child !== 'object') {
    const isMissing = child === 'ENOENT';
    console.error(`nod: Cannot run ${visibleLine(program)}: ${isMissing ? 'no such program' : child}`);
    return { started: false, exitCode: isMissing ? 127 : 126 };
  }
  // This process has to outlive the command to report on it. A terminal sends Ctrl-C to the command by itself.
  const pass = (signal: NodeJS.Signals) => (signal === 'SIGINT' && process.stdin.isTTY) || child.kill(signal);
  for (const signal of STOP_SIGNALS) process.on(signal, pass);
  // A command that has changed its user, as sudo does, cannot be signalled. It is still waited for.
  child.on('error', () => {});
  const exitCode = await new Promise<number>((resolve) => {
    child.on('exit', (code, signal) => resolve(code ?? 128 + constants.signals[signal ?? 'SIGKILL']));
  });
  for (const signal of STOP_SIGNALS) process.off(signal, pass);
  return { started: true, exitCode };
}
