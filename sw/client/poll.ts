import { reviewOutbox, startFlush } from './delivery.ts';
import { keepFinishedTurns } from './finished-turns.ts';
import { type SyncMode, sync } from './sync.ts';
import { keepTexts, stopDownloads } from './whole-texts.ts';

export type PollResult = 'synced' | 'interrupted' | 'paused';

let open: { abort: AbortController; result: Promise<PollResult> } | undefined;
let pauses = 0;
let lastFailed = false;

async function syncThenFlush(mode: SyncMode, signal: AbortSignal): Promise<PollResult> {
  try {
    keepFinishedTurns((await sync(mode, signal)).sessions ?? []);
  } catch (error) {
    // Its callers follow the poll that replaced it, so each still learns how the link is.
    if (signal.aborted) return open && open.abort.signal !== signal ? open.result : 'interrupted';
    lastFailed = true;
    await reviewOutbox();
    throw error;
  }
  lastFailed = false;
  await startFlush();
  if (pauses === 0) keepTexts();
  return 'synced';
}

/**
 * Syncs, then sets off the outbox. One poll serves every tab: `wait` joins the open one, and the other modes
 * replace it. Queued decisions are not tried while the relay is silent, so they stay free to be withdrawn.
 */
export async function poll(mode: SyncMode): Promise<PollResult> {
  if (pauses > 0) return 'paused';
  if (open && mode === 'wait') return open.result;
  open?.abort.abort();
  const abort = new AbortController();
  const result = syncThenFlush(mode, abort.signal).finally(() => {
    if (open?.abort === abort) open = undefined;
  });
  open = { abort, result };
  return result;
}

/** A decision posted now would probably be lost, and could not be told from one that arrived. */
export const linkIsDown = () => lastFailed || !navigator.onLine;

export const isPaused = () => pauses > 0;

/** Ends the open poll and its downloads, and refuses new polls until the returned function is called. */
export function pausePolling() {
  pauses++;
  open?.abort.abort();
  stopDownloads();
  return () => void pauses--;
}
