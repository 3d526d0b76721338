import { mkdirSync, readFileSync, rmdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { configDir } from './home.ts';

/** Which of Nod's processes reports on one running Claude Code: the mod's child, or else a follower of its transcript. */
interface Claim {
  pid: number;
  /** What a follower follows. The mod's child has none, since it goes from session to session. */
  sessionId?: string;
}

const folder = () => join(configDir(), 'nod-running');
const fileOf = (claudePid: number) => join(folder(), `${claudePid}`);

export function isRunning(pid: number) {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch {
    return false;
  }
}

export function claimOn(claudePid: number): Claim | undefined {
  try {
    const claim: Claim = JSON.parse(readFileSync(fileOf(claudePid), 'utf8'));
    return isRunning(claim.pid) ? claim : undefined;
  } catch {
    return undefined;
  }
}

export function hasMod(claudePid: number) {
  const claim = claimOn(claudePid);
  return !!claim && !claim.sessionId;
}

/** Takes over from whoever had it, until this process ends. */
export function claim(claudePid: number, sessionId?: string) {
  mkdirSync(folder(), { recursive: true, mode: 0o700 });
  writeFileSync(fileOf(claudePid), JSON.stringify({ pid: process.pid, sessionId }));
  process.on('exit', () => {
    if (claimOn(claudePid)?.pid !== process.pid) return;
    try {
      rmSync(fileOf(claudePid));
      rmdirSync(folder());
    } catch {
      // Another Claude Code is running.
    }
  });
}
