import { atCapacity, sessionBusy } from './session-routes.ts';
import { liveSessions, makeRoom } from './sessions.ts';
import type { Session, State } from './state.ts';
import { type Json, type Reply, refuse, reply, unknownSession } from './wire.ts';

const MAX_PAGE_ENTRIES = 500;
const MAX_PAGE_BYTES = 1024 * 1024;
const MAX_INDEX_PAGE = 100;
const MAX_STREAMS = 8;
const MAX_NAME_CHARS = 120;

const badLimit = () => refuse(400, 'limit must be a positive integer');

function entriesAfter(session: Session, query: URLSearchParams) {
  const after = Number(query.get('after'));
  return { after, rest: session.entries.filter((entry) => entry.seq > after) };
}

export function entriesPage(session: Session, query: URLSearchParams) {
  const limit = Number(query.get('limit') || 100);
  if (!Number.isInteger(limit) || limit < 1) return badLimit();
  const { after, rest } = entriesAfter(session, query);
  const entries = [];
  let bytes = 0;
  for (const entry of rest.slice(0, Math.min(limit, MAX_PAGE_ENTRIES))) {
    bytes += JSON.stringify(entry).length;
    if (bytes > MAX_PAGE_BYTES && entries.length > 0) break;
    entries.push(entry);
  }
  return reply(200, {
    id: session.id,
    entries,
    nextAfter: entries.at(-1)?.seq ?? after,
    hasMore: rest.length > entries.length,
    lastSeq: session.entries.at(-1)?.seq ?? 0,
  });
}

export function eventStream(state: State, session: Session, query: URLSearchParams): Reply {
  const open = liveSessions(state).reduce((sum, { watchers }) => sum + watchers.size, 0);
  if (open >= MAX_STREAMS) return refuse(429, 'too many event streams');
  return {
    status: 200,
    body: null,
    subscribe(sink) {
      for (const entry of entriesAfter(session, query).rest) sink.send('entry', entry, entry.seq);
      sink.send('ready', { lastSeq: session.entries.at(-1)?.seq ?? 0 });
      session.watchers.add(sink);
      return () => session.watchers.delete(sink);
    },
  };
}

export function sessionIndex(state: State, query: URLSearchParams) {
  const limit = Number(query.get('limit') || 50);
  if (!Number.isInteger(limit) || limit < 1) return badLimit();
  const cursor = query.get('cursor');
  const [, time, id = ''] = /^(\d+)\.([\w-]+)$/.exec(cursor ?? '') ?? [];
  if (cursor && !time) return refuse(400, 'malformed cursor');

  type Position = Pick<Session, 'id' | 'lastActivity'>;
  const newestFirst = (a: Position, b: Position) =>
    b.lastActivity - a.lastActivity || a.id.localeCompare(b.id);
  const rest = [...state.sessions.values()]
    .filter((session) => !time || newestFirst(session, { id, lastActivity: Number(time) }) > 0)
    .sort(newestFirst);
  const page = rest.slice(0, Math.min(limit, MAX_INDEX_PAGE));
  const last = page.at(-1);
  return reply(200, {
    sessions: page.map((session) => ({
      id: session.id,
      name: session.name,
      folder: session.folder,
      lastActivity: session.lastActivity,
      entries: session.entries.length,
      turns: session.turns.length,
      parent: null,
      live: session.live,
      busy: session.live && session.turn !== undefined,
    })),
    nextCursor: last && rest.length > page.length ? `${last.lastActivity}.${last.id}` : null,
    skipped: 0,
    scanTruncated: false,
  });
}

export function reopenSession(state: State, body: Json) {
  if (body.plan_mode !== undefined) return refuse(400, 'plan_mode cannot go with resume');
  const session = state.sessions.get(body.resume);
  if (!session) return unknownSession();
  const alreadyLive = session.live;
  if (!alreadyLive && session.turn) return refuse(409, 'another writer holds this session');
  if (!alreadyLive && !makeRoom(state)) return atCapacity();
  const { interrupted } = session;
  Object.assign(session, { live: true, interrupted: false });
  return reply(200, {
    sessionId: session.id,
    resumed: true,
    alreadyLive,
    ...(interrupted && { interrupted }),
  });
}

export function rename(session: Session, body: Json) {
  const name = typeof body?.name === 'string' ? body.name.trim() : '';
  if (!name || /\p{Cc}/u.test(name) || [...name].length > MAX_NAME_CHARS) {
    return refuse(400, `name must be 1 to ${MAX_NAME_CHARS} printable characters`);
  }
  if (session.turn) return sessionBusy();
  session.name = name;
  return reply(200, { id: session.id, name });
}
