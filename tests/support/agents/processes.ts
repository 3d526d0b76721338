import { execFileSync } from 'node:child_process';

type Process = { pid: number; parent: number; command: string };

/** Zombies are left out: in a container, nothing may ever reap an orphan. */
function running(): Process[] {
  const table = execFileSync('ps', ['-A', '-o', 'pid=,ppid=,stat=,comm='], { encoding: 'utf8' });
  return [...table.matchAll(/^ *(\d+) +(\d+) +[^Z\s]\S* +(.*)$/gm)].map(([, pid, parent, command]) => ({
    pid: Number(pid),
    parent: Number(parent),
    command,
  }));
}

export function descendantsOf(pid: number, all = running()): Process[] {
  return all
    .filter(({ parent }) => parent === pid)
    .flatMap((child) => [child, ...descendantsOf(child.pid, all)]);
}

export const stillRunning = (some: Process[]) =>
  running().filter((one) => some.some(({ pid, command }) => pid === one.pid && command === one.command));
