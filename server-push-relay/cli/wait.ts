import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { NodError } from '#protocol/errors.ts';
import { orAfter, soonAfter } from '../system/patience.ts';
import { type CallOptions, type CallRelay, NoReply } from '../system/relay-link.ts';

const LEASE_SECONDS = 20;
/** Short enough that one renewal can hang until its time limit, and the next still be in time. */
export const RENEW_SECONDS = 5;
const HOLD_SECONDS = 50;
const FIRST_REPLY_SECONDS = 15;
export const RECONNECT_MS = 300;

export const LEASE_NOTE = 'Once it is running, it withdraws the request by itself within 30 seconds.';

/** Other callers that share a token can use up its rate for a moment. */
const isPassing = (error: unknown) =>
  error instanceof NodError && ['unavailable', 'limit'].includes(error.code);

function workingFolder(): string | undefined {
  try {
    return process.cwd();
  } catch {
    // It was deleted, which is no reason not to ask.
    return undefined;
  }
}

export const whereFrom = () => ({ host: hostname() || undefined, folder: workingFolder() });

/** Who is asking. A request with a key of the person's own is meant to outlive this run, so it takes no lease. */
export const caller = (isKept: boolean) => ({
  ...whereFrom(),
  leaseSeconds: isKept ? undefined : LEASE_SECONDS,
});

/** Posts what is safe to repeat, again and again while the relay is away, until `signal` aborts. */
export async function persist<Result>(relay: CallRelay, path: string, body: object, signal: AbortSignal) {
  for (;;) {
    try {
      return await relay<Result>('POST', path, body, { signal });
    } catch (error) {
      if (isPassing(error) && !signal.aborted) await sleep(RECONNECT_MS);
      if (!isPassing(error) || signal.aborted) throw error;
    }
  }
}

interface Standing {
  pending: boolean;
  status: string;
}

type Leased = { leaseSeconds?: number };

/** Sends the request once, for the relay to hold for `waitSeconds`. */
export type Post<Request, Reply> = (
  request: Request & { waitSeconds: number },
  options: CallOptions,
) => Promise<Reply>;

async function follow<Reply extends Standing, Request extends Leased>(
  post: Post<Request, Reply>,
  request: Request,
  stop: AbortSignal,
): Promise<{ reply?: Reply; leaseRanOut: boolean }> {
  const { leaseSeconds } = request;
  const holdSeconds = leaseSeconds ? RENEW_SECONDS : HOLD_SECONDS;
  const neverHeard = orAfter(stop, 2 * FIRST_REPLY_SECONDS);
  // The first request is let finish, so that even the shortest timeout finds an answer that is already there.
  const first = { waitSeconds: 0, timeoutMs: FIRST_REPLY_SECONDS * 1000, signal: soonAfter(neverHeard) };
  const later = { waitSeconds: holdSeconds, timeoutMs: 2 * holdSeconds * 1000, signal: stop };
  let reply: Reply | undefined;
  let mayBeFiled = false;
  let renewedAt = Date.now();
  do {
    const { waitSeconds, ...options } = reply ? later : first;
    const sentAt = Date.now();
    try {
      const latest = await post({ ...request, waitSeconds }, options);
      mayBeFiled = true;
      // It lay unread while this process was suspended, and may not hold any more.
      if (Date.now() - sentAt > options.timeoutMs) continue;
      if (latest.pending && !reply) console.error('Waiting for an answer…');
      if (latest.pending) renewedAt = sentAt;
      reply = latest;
    } catch (error) {
      mayBeFiled ||= error instanceof NoReply;
      if (!mayBeFiled || !isPassing(error)) throw error;
      if (!stop.aborted) await sleep(RECONNECT_MS);
    }
  } while (reply ? reply.pending && !stop.aborted : !neverHeard.aborted);
  const wasAway = leaseSeconds !== undefined && Date.now() - renewedAt >= leaseSeconds * 1000;
  return { reply, leaseRanOut: wasAway && reply?.status === 'withdrawn' };
}

/**
 * Repeats a keyed request until it is no longer pending, or `stop` aborts. Once the relay may have it, losing the relay
 * is only a pause. There is no `reply` if the relay never gave one.
 *
 * A request that was withdrawn while its lease went unrenewed is made afresh. If it was really its task or token that
 * ended, the relay refuses the new one.
 */
export async function waitForAnswer<Reply extends Standing, Request extends Leased>(
  post: Post<Request, Reply>,
  newRequest: () => Request,
  stop: AbortSignal,
): Promise<{ request: Request; reply?: Reply }> {
  for (;;) {
    const request = newRequest();
    const { reply, leaseRanOut } = await follow(post, request, stop);
    if (!leaseRanOut || stop.aborted) return { request, reply };
    console.error('The request was withdrawn while this command was out of touch. Asking again.');
  }
}
