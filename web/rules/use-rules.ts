import { useEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '#protocol/errors.ts';
import { type FetchedRules, read } from '../../sw/client/database.ts';
import { run } from '../state/bridge.ts';
import { offline } from '../state/cache.ts';

/** The rules that are kept on the device at once, then the relay's, and again whenever `cause` changes. */
export function useRules(cause: unknown) {
  const [kept, setKept] = useState<FetchedRules>();
  const [fetched, setFetched] = useState<{ turn: number; reply?: FetchedRules; failure?: string }>({
    turn: 0,
  });
  const turns = useRef(0);

  useEffect(() => {
    read((tx) => tx.objectStore('rules').get('current')).then(setKept, () => {});
  }, []);

  useEffect(() => {
    if (offline.value) return;
    const turn = ++turns.current;
    void run('fetchRules')
      .then(
        (reply) => ({ reply, failure: undefined }),
        (error) => ({ failure: messageOf(error) }),
      )
      // Replies can overtake one another.
      .then((result) => setFetched((last) => (turn > last.turn ? { ...last, ...result, turn } : last)));
  }, [cause, offline.value]);

  return { reply: fetched.reply ?? kept, failure: fetched.failure ?? null };
}
