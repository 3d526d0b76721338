import { spawnSync } from 'node:child_process';

/** One that nobody has reaped yet has ended too. */
export const isRunning = (pid: number) =>
  /^[^Z]/.test(spawnSync('ps', ['-o', 'state=', '-p', `${pid}`], { encoding: 'utf8' }).stdout.trim());
