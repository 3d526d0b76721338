import { readdirSync, readFileSync } from 'node:fs';

export interface Started {
  command: string;
  ageMs: number;
}

/** Of the times in /proc. It is the same on every Linux. */
const TICK_MS = 10;

/** Empty for a process that has gone or is another user's. */
function about(pid: string, file: string) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

/** What a process has started and still runs: its descendants, and orphans with its `mark` in their environment. */
export function startedBy(ancestor: number, mark: string): Started[] {
  if (process.platform !== 'linux') return [];
  const uptimeMs = Number.parseFloat(readFileSync('/proc/uptime', 'utf8')) * 1000;
  const all = readdirSync('/proc')
    .filter(Number)
    .map((pid) => {
      const stat = about(pid, 'stat');
      // The name before these may hold spaces and brackets.
      const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
      return { pid, parent: fields[1], ageMs: uptimeMs - Number(fields[19]) * TICK_MS };
    });
  const first = all.find(({ pid }) => pid === String(ancestor));
  if (!first) return [];
  const later = all.filter((other) => other !== first && other.ageMs <= first.ageMs);
  const family = new Set([first, ...later.filter(({ pid }) => about(pid, 'environ').includes(mark))]);
  for (const { pid } of family) for (const other of later) if (other.parent === pid) family.add(other);
  family.delete(first);
  return (
    [...family]
      .map(({ pid, ageMs }) => ({ ageMs, command: about(pid, 'cmdline').replaceAll('\0', ' ').trim() }))
      // One that has ended has no command line.
      .filter(({ command }) => command)
  );
}
