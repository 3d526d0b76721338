import { signal } from '@preact/signals';
import { useEffect, useMemo } from 'preact/hooks';
import { messageOf } from '#protocol/errors.ts';
import { sessionKey } from '#protocol/keys.ts';
import type { TranscriptEntry } from '#protocol/transcript.ts';
import { randomId } from '../../sw/client/random-id.ts';
import { readKeptTranscript } from '../../sw/client/session-cache.ts';
import type { SessionRef } from '../../sw/client/session-path.ts';
import { run } from '../state/bridge.ts';
import { offline } from '../state/cache.ts';
import { pageVisible } from '../ui/page-visible.ts';

const RETRY_MS = 3000;

interface Held {
  entries: TranscriptEntry[];
  nextAfter: number;
  trimmed: boolean;
  fetchedAt: number;
  /** The answer that is being written. */
  streaming?: string;
}

const NOTHING: Held = { entries: [], nextAfter: 0, trimmed: false, fetchedAt: 0 };

function openTranscript(session: SessionRef) {
  const held = signal(NOTHING);
  const failure = signal<string | null>(null);
  const restarts = signal(0);
  const restored = readKeptTranscript(sessionKey(session.boxId, session.id))
    .catch(() => undefined)
    .then((kept) => {
      held.value = kept ?? NOTHING;
    });

  async function follow(watcher: string, stopped: AbortSignal) {
    await restored;
    let waits = false;
    while (!stopped.aborted) {
      const before = held.peek();
      const page: Awaited<ReturnType<typeof fetchPage>> = await fetchPage(watcher, before, waits);
      if (stopped.aborted || held.peek() !== before) return;
      waits = !!page && !page.hasMore;
      if (page) {
        const entries = page.entries.length ? [...before.entries, ...page.entries] : before.entries;
        const streaming =
          page.streaming && (before.streaming ?? '').slice(0, page.streaming.from) + page.streaming.text;
        held.value = { ...before, entries, streaming, nextAfter: page.nextAfter, fetchedAt: page.fetchedAt };
        failure.value = null;
      } else await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }

  const fetchPage = (watcher: string, { nextAfter, streaming = '' }: Held, waits: boolean) =>
    run('followTranscript', watcher, session, nextAfter, waits, streaming.length).catch((error) => {
      failure.value = messageOf(error);
      return null;
    });

  function readFromStart() {
    held.value = NOTHING;
    restarts.value++;
  }

  return { held, failure, restarts, follow, readFromStart };
}

/** The kept transcript, followed live only while `live` holds and someone can see it. */
export function useTranscript({ boxId, id }: SessionRef, live: boolean) {
  const { held, failure, restarts, follow, readFromStart } = useMemo(() => openTranscript({ boxId, id }), []);
  const following = live && pageVisible.value && !offline.value;

  useEffect(() => {
    if (!following) return;
    const watcher = randomId();
    const stop = new AbortController();
    void follow(watcher, stop.signal);
    return () => {
      stop.abort();
      run('stopFollowing', watcher).catch(() => {});
    };
  }, [following, restarts.value]);

  return { ...held.value, following, failure: following ? failure.value : null, readFromStart };
}
