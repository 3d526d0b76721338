import { sessionKey } from '#protocol/keys.ts';
import { callRelay, getAccount, isPairedWith } from './account.ts';
import { getCursor, relayTime } from './cursor.ts';
import { read, type Transaction, write } from './database.ts';
import { notTheRelay, type RequestOptions } from './http.ts';
import { readSessionDetail, readTranscriptPage } from './replies.ts';
import { keepDetail, keepPage } from './session-cache.ts';
import { type SessionRef, sessionPath } from './session-path.ts';

const WAIT_SECONDS = 20;
const GRACE_SECONDS = 8;

const openPolls = new Map<string, AbortController>();

async function get<T>(path: string, readReply: (reply: unknown) => T | undefined, options?: RequestOptions) {
  const [{ token }, cursor] = await read((tx) => Promise.all([getAccount(tx), getCursor(tx)]));
  const reply = readReply(await callRelay('GET', path, { ...options, token }));
  if (!reply) throw notTheRelay();
  return { token, fetched: { ...reply, fetchedAt: relayTime(cursor) } };
}

/** Best effort: a device with no storage left can still read online. */
const keep = (token: string, store: (tx: Transaction) => Promise<void>) =>
  write(async (tx) => (await isPairedWith(tx, token)) && store(tx)).catch(() => {});

export async function fetchDetail(session: SessionRef) {
  const { token, fetched } = await get(sessionPath(session), readSessionDetail);
  await keep(token, (tx) => keepDetail(tx, sessionKey(session.boxId, session.id), fetched));
  return fetched;
}

/** The entries past `after`, waiting for one if asked to. Null when it was stopped. */
export async function followTranscript(
  watcher: string,
  session: SessionRef,
  after: number,
  waits: boolean,
  streamed?: number,
) {
  const abort = new AbortController();
  openPolls.set(watcher, abort);
  const place = `after=${after}${streamed === undefined ? '' : `&streamed=${streamed}`}`;
  const path = `${sessionPath(session)}/transcript?${place}&wait=${waits ? WAIT_SECONDS : 0}`;
  const options = { signal: abort.signal, timeoutMs: (WAIT_SECONDS + GRACE_SECONDS) * 1000 };
  try {
    const { token, fetched } = await get(path, readTranscriptPage, options);
    // Words on their way are kept once they come as an entry.
    if (fetched.entries.length > 0 || !fetched.streaming)
      await keep(token, (tx) => keepPage(tx, sessionKey(session.boxId, session.id), { ...fetched, after }));
    return fetched;
  } catch (error) {
    if (abort.signal.aborted) return null;
    throw error;
  } finally {
    openPolls.delete(watcher);
  }
}

/** Ends one watcher's poll, or all. Browsers open six connections to a host, and a decision needs one. */
export function stopFollowing(watcher?: string) {
  for (const [name, abort] of openPolls) if (!watcher || name === watcher) abort.abort();
}
