import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

export const configDir = () => resolve(process.env.CLAUDE_CONFIG_DIR || join(homedir(), '.claude'));

/** `waiting` while a prompt is on the screen, `shell` when only a background command runs, else `busy` or `idle`. */
export interface Status {
  status: string;
  statusUpdatedAt: number;
}

const LOOK_MS = 250;

/** What the Claude Code that ran this hook says it is doing. The file is undocumented, so nothing may depend on it. */
export function statusOf(sessionId: string): Status | undefined {
  try {
    const saved = JSON.parse(
      readFileSync(join(configDir(), 'sessions', `${process.env.CLAUDE_PID}.json`), 'utf8'),
    );
    const isUsable = typeof saved.status === 'string' && typeof saved.statusUpdatedAt === 'number';
    return isUsable && saved.sessionId === sessionId ? saved : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Calls `onGone` once the terminal has shown a prompt and shows none any more, which its hook is not told. It cannot
 * say what the answer was. The function that it gives says whether that is so at this moment.
 */
export function watchPrompt(sessionId: string, onGone: () => void): () => boolean {
  let first: Status | undefined;
  function goneSince() {
    const now = statusOf(sessionId);
    // The file lags: it can still be from before this turn.
    if (now?.status === 'busy' || now?.status === 'waiting') first ??= now;
    const hasMovedOn = first && now && now.statusUpdatedAt !== first.statusUpdatedAt;
    return hasMovedOn && now.status !== 'waiting' ? now.statusUpdatedAt : undefined;
  }
  let before = goneSince();
  setInterval(() => {
    // Twice running, since there is a gap between one prompt and the next.
    const since = goneSince();
    if (since !== undefined && since === before) onGone();
    before = since;
  }, LOOK_MS).unref();
  return () => goneSince() !== undefined;
}
