/**
 * A program for `node -e`, given a child's process id and a mark in its environment. When its own input closes, as it
 * does however the relay ends, it ends the child's process group. Agents run commands in groups of their own, so it
 * also ends the child's descendants and, on Linux, whatever has lost its parent but still bears the mark.
 */
export const KEEPER = `
const { readdirSync, readFileSync } = require('node:fs');
const { execFileSync } = require('node:child_process');
const [child, mark] = process.argv.slice(1);
const orElse = (fallback, work) => { try { return work(); } catch { return fallback; } };
const about = (pid, file) => orElse('', () => readFileSync('/proc/' + pid + '/' + file, 'latin1'));
const everyProcess = () => process.platform === 'linux'
  ? readdirSync('/proc').filter(Number).map((pid) => [pid, /^PPid:\\s*(\\d+)/m.exec(about(pid, 'status'))?.[1]])
  : execFileSync('/bin/ps', ['-Ao', 'pid=,ppid=']).toString().trim().split('\\n').map((row) => row.trim().split(/ +/));
const family = new Set([child]);

function send(signal) {
  const all = orElse([], everyProcess);
  for (const [pid] of all) if (about(pid, 'environ').split('\\0').includes(mark)) family.add(pid);
  for (const member of family) for (const [pid, parent] of all) if (parent === member) family.add(pid);
  for (const pid of family) if (!orElse(false, () => process.kill(Number(pid), signal))) family.delete(pid);
  return orElse(false, () => process.kill(-child, signal)) || family.size > 0;
}

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.stdin.destroy());
process.stdin.resume().on('close', () => send('SIGTERM') && setTimeout(send, 1000, 'SIGKILL'));
`;
