import { spawn } from 'node:child_process';
import { constants } from 'node:os';
import { visibleLine } from '../protocol/text.ts';

/** Runs a program with no shell. Its exit code follows the shell's conventions. */
export function runCommand([program = '', ...args]: string[]): Promise<{
  started: boolean;
  exitCode: number;
}> {
  return new Promise((resolve) => {
    const child = spawn(program, args, { stdio: 'inherit' });
    // This process has to outlive the command to settle its cost. A terminal sends Ctrl-C to the command by itself.
    const pass = (signal: NodeJS.Signals) =>
      (signal === 'SIGINT' && process.stdin.isTTY) || child.kill(signal);
    const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
    const finish = (started: boolean, exitCode: number) => {
      for (const signal of signals) process.off(signal, pass);
      resolve({ started, exitCode });
    };
    for (const signal of signals) process.on(signal, pass);
    child.on('exit', (code, signal) => finish(true, code ?? 128 + constants.signals[signal ?? 'SIGKILL']));
    child.on('error', (error: NodeJS.ErrnoException) => {
      if (child.pid !== undefined) return;
      console.error(
        `nod: Cannot run ${visibleLine(program)}: ${error.code === 'ENOENT' ? 'no such program' : error.code}`,
      );
      finish(false, error.code === 'ENOENT' ? 127 : 126);
    });
  });
}
