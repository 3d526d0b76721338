import { setTimeout as sleep } from 'node:timers/promises';
import { NodError } from '../protocol/errors.ts';
import { systemClock } from '../system/clock.ts';
import type { CallRelay } from './relay-link.ts';

const HOLD_SECONDS = 50;
const RECONNECT_MS = 300;
const PERSIST_MS = 60_000;

const isPassing = (error: unknown) => error instanceof NodError && error.code === 'unavailable';

/** Keeps trying a call that is safe to repeat while the relay is away, for about a minute. */
export async function persist<Result>(call: () => Promise<Result>): Promise<Result> {
  for (const deadline = Date.now() + PERSIST_MS; ; await sleep(RECONNECT_MS)) {
    try {
      return await call();
    } catch (error) {
      if (!isPassing(error) || Date.now() > deadline) throw error;
    }
  }
}

/** Aborts when the time is up or the process is told to stop. `release` gives the signals back. */
export function patience(timeoutSeconds?: number) {
  const controller = new AbortController();
  const giveUp = () => controller.abort();
  const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'];
  for (const name of signals) process.on(name, giveUp);
  const cancel = timeoutSeconds ? systemClock.after(timeoutSeconds * 1000, giveUp) : undefined;
  const release = () => {
    cancel?.();
    for (const name of signals) process.off(name, giveUp);
  };
  return { signal: controller.signal, release };
}

/**
 * Repeats a keyed request until it is no longer pending, or `signal` aborts. Once the relay has taken the request,
 * losing the relay is only a pause.
 */
export async function waitForAnswer<Reply extends { pending: boolean }>(
  relay: CallRelay,
  path: string,
  request: object,
  signal: AbortSignal,
): Promise<Reply> {
  let reply = await relay<Reply>('POST', path, { ...request, waitSeconds: 0 });
  if (reply.pending) console.error('Waiting for an answer…');
  while (reply.pending && !signal.aborted) {
    try {
      const options = { signal, timeoutMs: 2 * HOLD_SECONDS * 1000 };
      reply = await relay<Reply>('POST', path, { ...request, waitSeconds: HOLD_SECONDS }, options);
    } catch (error) {
      if (!isPassing(error)) throw error;
      if (!signal.aborted) await sleep(RECONNECT_MS);
    }
  }
  return reply;
}
