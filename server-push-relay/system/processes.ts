import { spawn as spawnProcess } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { KEEPER } from './keeper.ts';
import { newId } from './secrets.ts';

export interface Child {
  write(text: string): void;
  output: Readable;
  errors: Readable;
  /** How it ended, to follow its name: "exited with code 1". */
  ended: Promise<string>;
  /** Ends it and all that it started. */
  stop(): void;
}

export interface Processes {
  /** Runs a program with no shell. `env` adds to the relay's own, which is passed on without its secrets. */
  spawn(command: string[], options: { cwd: string; env: Record<string, string> }): Child;
  /** The file that `program` names, by its absolute path or in the folders of `searchPath`. */
  find(program: string, searchPath: string): string | undefined;
}

const LAST_WORDS_MS = 500;

const isSecret = (name: string) => /^(NOD_|TOLE_SERVE_TOKEN$)/i.test(name);

function isProgram(file: string) {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

export const processes: Processes = {
  find: (program, searchPath) =>
    (isAbsolute(program) ? [program] : searchPath.split(delimiter).map((folder) => join(folder, program)))
      .filter((file) => isAbsolute(file))
      .find(isProgram),

  spawn([program = '', ...args], { cwd, env }) {
    const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => !isSecret(name)));
    const mark = newId();
    const child = spawnProcess(program, args, {
      cwd,
      env: { ...inherited, ...env, STARTED_BY_NOD: mark },
      detached: true,
    });
    // It holds the child's input open too, so that the child cannot take the relay's death for an answer.
    const keeper =
      child.pid === undefined
        ? undefined
        : spawnProcess(process.execPath, ['-e', KEEPER, String(child.pid), `STARTED_BY_NOD=${mark}`], {
            stdio: ['pipe', 'ignore', 'ignore', child.stdin],
            env: {},
            detached: true,
          });
    keeper?.on('error', () => child.kill('SIGKILL')).unref();
    const ended = new Promise<string>((resolve) => {
      const closed = new Promise((done) => child.on('close', done));
      child.on('error', (error) => resolve(`could not be started (${error.message})`));
      child.on('exit', async (code, signal) => {
        keeper?.stdin?.destroy();
        // What it started may still hold its output open.
        await Promise.race([closed, sleep(LAST_WORDS_MS, null, { ref: false })]);
        resolve(signal ? `was ended by ${signal}` : `exited with code ${code}`);
      });
    });
    // A write to a child that has gone fails, and `ended` says why.
    child.stdin.on('error', () => {});
    return {
      write: (text) => void child.stdin.write(text),
      output: child.stdout,
      errors: child.stderr,
      ended,
      stop() {
        for (const pipe of [keeper?.stdin, child.stdin, child.stdout, child.stderr]) pipe?.destroy();
        child.unref();
      },
    };
  },
};
