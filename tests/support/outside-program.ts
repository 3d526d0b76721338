import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { afterTest } from './cleanup.ts';

/** The program that a NOD_TEST_* setting names. A wrong path is an error, or a typo would skip the tests. */
export function chosenProgram(setting: string): string | undefined {
  const path = process.env[setting];
  if (path && !existsSync(path)) throw new Error(`${setting} names ${path}, which does not exist.`);
  return path || undefined;
}

/** Starts a server with none of the developer's settings, and waits until it logs `ready`. It ends with the test. */
export async function startServer(
  path: string,
  args: string[],
  { home, ready }: { home: string; ready: RegExp },
) {
  const child = spawn(path, args, { cwd: home, env: { HOME: home }, stdio: ['ignore', 'ignore', 'pipe'] });
  const ended = new Promise((resolve) => child.on('close', resolve).on('error', resolve));
  async function stop() {
    child.kill('SIGKILL');
    await ended;
  }
  afterTest(stop);

  const log: string[] = [];
  await new Promise<void>((resolve, reject) => {
    createInterface(child.stderr).on('line', (line) => {
      log.push(line);
      if (ready.test(line)) resolve();
    });
    void ended.then((how) => reject(new Error(`${path} ended (${how}):\n${log.join('\n')}`)));
  });
  return { log, stop };
}
