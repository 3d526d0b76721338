import { appendFileSync, existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Session, State } from './state.ts';
import type { Json } from './wire.ts';

const MAX_LIVE_SESSIONS = 256;

export function createSession(state: State, fields: Partial<Session> = {}): Session {
  const session: Session = {
    id: state.newId('srv'),
    folder: state.workspace,
    name: null,
    planMode: false,
    live: true,
    cancelled: false,
    interrupted: false,
    parked: new Set(),
    progress: { times: 0, ran: 0 },
    steering: [],
    entries: [],
    turns: [],
    steps: [],
    lastActivity: state.now(),
    watchers: new Set(),
    ...fields,
  };
  state.sessions.set(session.id, session);
  writeDown(state, session, { v: 1, kind: 'header', id: session.id });
  return session;
}

export const liveSessions = (state: State) => [...state.sessions.values()].filter((s) => s.live);

export function liveSession(state: State, id: string) {
  const session = state.sessions.get(id);
  return session?.live ? session : undefined;
}

/** Evicts an idle session when the list is full. False when none can go. */
export function makeRoom(state: State) {
  const live = liveSessions(state);
  if (live.length < MAX_LIVE_SESSIONS) return true;
  const awaitsAnswer = ({ id }: Session) =>
    [...state.queue.values()].some(({ row }) => row.sessionId === id && row.status === 'pending');
  const [victim] = live
    .filter((session) => !session.turn && !(state.isCurrent && awaitsAnswer(session)))
    .sort((a, b) => a.lastActivity - b.lastActivity);
  if (victim) evict(victim);
  return victim !== undefined;
}

export function evict(session: Session) {
  session.live = false;
  announce(session, 'closed', {});
  for (const watcher of session.watchers) watcher.end();
  session.watchers.clear();
}

export function announce(session: Session | undefined, event: string, data: Json, id?: number) {
  for (const watcher of session?.watchers ?? []) watcher.send(event, data, id);
}

export function appendEntry(
  state: State,
  session: Session,
  type: string,
  payload: Json,
  parentId: string | null = null,
) {
  // tole numbers other records from the same counter, so `seq` has gaps.
  const seq = (session.entries.at(-1)?.seq ?? 0) + (type === 'intent' ? 3 : 1);
  const id = `${type === 'intent' ? 'intent' : 'e'}_${seq}`;
  const entry = { seq, id, parentId, type, timestamp: state.now(), payload };
  session.entries.push(entry);
  writeDown(state, session, [
    { kind: 'entry', ...entry },
    { kind: 'state', seq, pc: 'planning' },
  ]);
  session.lastActivity = entry.timestamp;
  announce(session, 'entry', entry, seq);
  return entry;
}

/** tole keeps each session in its folder, a commit to a line. */
function writeDown({ isCurrent, sessionsDir }: State, { folder, id }: Session, commit: Json) {
  if (isCurrent || !existsSync(folder)) return;
  const dir = sessionsDir ?? join(folder, '.tole/sessions');
  mkdirSync(dir, { recursive: true });
  appendFileSync(join(dir, `${id}.jsonl`), `${JSON.stringify(commit)}\n`);
}
