import { describeFailure } from '../../sw/client/errors.ts';
import { run } from './bridge.ts';
import { connection, device, readCache } from './cache.ts';

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 5000;

let loop: AbortController | undefined;

const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

/** One round. Returns how many rounds in a row have now failed. */
async function pollOnce(mode: 'full' | 'wait', failures: number, signal: AbortSignal) {
  try {
    const result = await run('poll', mode);
    if (result === 'paused') await pause(LONGEST_RETRY_MS / 2);
    if (result !== 'synced') return failures;
    if (!signal.aborted) connection.value = { status: 'online', problem: null };
    return 0;
  } catch (error) {
    const { code, message } = describeFailure(error);
    // Eviction announces nothing: the first sign of it is a client with no token.
    if (code === 'unpaired') await readCache();
    if (!signal.aborted)
      connection.value = { status: 'offline', problem: message, signIn: code === 'sign_in' };
    return failures + 1;
  }
}

async function keepPolling(failures: number, signal: AbortSignal) {
  while (!signal.aborted) {
    if (failures > 0) await pause(Math.min(FIRST_RETRY_MS * 2 ** (failures - 1), LONGEST_RETRY_MS));
    // Only a full round is sure to bring the relay's time, and the clock may have changed during an outage.
    if (!signal.aborted) failures = await pollOnce(failures > 0 ? 'full' : 'wait', failures, signal);
  }
}

/**
 * Browsers stop an idle worker, so a visible page wakes it for each poll. Starts afresh, because a suspended
 * page's connection can look open and be dead. Resolves after the first round.
 */
export async function restartPolling() {
  loop?.abort();
  if (!device.peek()) connection.value = { status: 'connecting', problem: null };
  if (!device.peek() || document.hidden) return;
  loop = new AbortController();
  const { signal } = loop;
  void keepPolling(await pollOnce('full', 0, signal), signal);
}
