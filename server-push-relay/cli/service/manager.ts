import { spawnSync } from 'node:child_process';
import { NodError } from '#protocol/errors.ts';

/** Tells Nod's file from someone else's of the same name. */
export const MARK = 'Written by "nod service install", which replaces this file each time.';
export const RETRY_SECONDS = 5;

/** What a service runs. Other users may be able to read all of it. */
export interface Job {
  command: string[];
  env: Record<string, string>;
}

/** What keeps a user's programs running on one kind of system. */
export interface Manager {
  program: string;
  /** The file that describes Nod to it. */
  file: string;
  /** The command that shows what the relay has printed. */
  logs: string;
  textFor(job: Job): string;
  commandIn(text: string): string[];
  /** Throws if it cannot be reached. `source` is the file that it has a job of Nod's name from. */
  look(): { isRunning: boolean; isEnabled: boolean; source?: string };
  /** Starts what the file says, in place of what is running, and from now on by itself. */
  start(): Promise<void>;
  /** Stops it for good, around the removal of its file. */
  remove(removeFile: () => void): Promise<void>;
  /** A sentence on when it starts by itself. */
  whenItStarts(): string;
}

export function ask(program: string, ...args: string[]) {
  const { status, stdout, stderr, error } = spawnSync(program, args, { encoding: 'utf8', timeout: 120_000 });
  return { ok: status === 0, output: stdout ?? '', complaint: error?.message ?? stderr.trim() };
}

export function tell(program: string, ...args: string[]) {
  const { ok, complaint } = ask(program, ...args);
  if (!ok) throw new NodError('unavailable', `"${[program, ...args].join(' ')}" failed: ${complaint}`);
}
