import type { Session } from '#protocol/session.ts';
import { read } from './database.ts';
import { fetchDetail } from './session-reads.ts';
import { readRecords } from './snapshot.ts';

const LATEST = 5;

let keeping: Promise<unknown> = Promise.resolve();

const hasFinished = (session: Session | undefined): session is Session =>
  !!session?.latest && session.kind !== 'task' && (session.state === 'idle' || session.state === 'ended');

async function fetchFinished(keys: string[]) {
  const { entries } = await read((tx) => readRecords(tx.objectStore('sessions'), keys));
  const finished = entries.map(([, session]) => session).filter(hasFinished);
  for (const session of finished.sort((a, b) => b.updatedAt - a.updatedAt).slice(0, LATEST))
    await fetchDetail(session);
}

/** Sets about storing how these sessions' turns ended, so that one that finished unseen can be read offline. */
export function keepFinishedTurns(changedKeys: string[]) {
  // Opening the session fetches it anyway.
  if (changedKeys.length > 0) keeping = keeping.then(() => fetchFinished(changedKeys)).catch(() => {});
}

export const finishedTurnsKept = () => keeping;
