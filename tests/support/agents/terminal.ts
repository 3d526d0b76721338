import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect } from 'vitest';
import { afterTest } from '../cleanup.ts';
import { tempDir } from '../temp.ts';
import { descendantsOf, stillRunning } from './processes.ts';

/** Runs a command in a real terminal, on a tmux server of its own. `env` is its whole environment. */
export function openTerminal(command: string[], { cwd, env }: { cwd: string; env: Record<string, string> }) {
  const socket = join(tempDir(), 'tmux');
  const tmux = (...args: string[]) =>
    execFileSync('tmux', ['-S', socket, '-f', '/dev/null', '-u', ...args], { cwd, env, encoding: 'utf8' });
  tmux(
    'set',
    '-g',
    'remain-on-exit',
    'on',
    ';',
    'new-session',
    '-d',
    '-x',
    '140',
    '-y',
    '50',
    'env',
    ...command,
  );
  const server = Number(tmux('display', '-p', '#{pid}'));
  afterTest(() => {
    const started = descendantsOf(server);
    tmux('kill-server');
    for (const { pid } of stillRunning(started)) {
      try {
        process.kill(pid, 'SIGKILL');
      } catch (error) {
        if (error.code !== 'ESRCH') throw error;
      }
    }
  });

  const screen = () => tmux('capture-pane', '-p', '-J');
  const shows = (text: string | RegExp) =>
    expect.poll(screen, { timeout: 60_000, interval: 150 }).toMatch(text);
  const press = (...keys: string[]) => void tmux('send-keys', ...keys);
  return {
    screen,
    shows,
    press,
    /** tmux draws "Pane is dead" only once it has the exit status too, which it can miss. */
    closes: () =>
      expect
        .poll(() => tmux('display', '-p', '#{pane_dead}'), { timeout: 60_000, interval: 150 })
        .toBe('1\n'),
    async enter(text: string) {
      press('-l', text);
      await shows(text);
      press('Enter');
    },
  };
}
