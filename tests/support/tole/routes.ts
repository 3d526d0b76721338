import { isReadOnly } from './auth.ts';
import { decide } from './decide.ts';
import { decideDelegated, pendingDelegatedRows } from './delegated.ts';
import { cancelMission, missionStatus, startMission } from './missions.ts';
import { entriesPage, eventStream, rename, reopenSession, sessionIndex } from './newer-routes.ts';
import { currentQueue } from './queue.ts';
import { cancel, openSession, prompt, sessionStatus, steer } from './session-routes.ts';
import { liveSession, liveSessions } from './sessions.ts';
import type { Session, State } from './state.ts';
import { type Json, noSuchRoute, type Reply, reply, unknownSession } from './wire.ts';

const VERSION = '0.12.0';

type Call = { method: string; path: string; body: Json; auditFails: boolean };
type Handler = (id: string) => Reply | Promise<Reply>;

export function route(state: State, { method, path, body, auditFails }: Call) {
  const [pathname = '', search] = path.split('?');
  const query = new URLSearchParams(search);
  const has = (feature: string) => state.features.includes(feature);
  const inSession = (handle: (session: Session) => Reply) => (id: string) => {
    const session = liveSession(state, id);
    return session ? handle(session) : unknownSession();
  };
  const status = inSession((session) => sessionStatus(state, session));

  const routes: Record<string, Handler | false> = {
    'GET /health': () => reply(200, health(state)),
    'GET /info':
      state.hasInfo && (() => reply(200, { ...info(state), scope: isReadOnly(state) ? 'read' : 'full' })),
    'GET /models': has('models') && (() => reply(200, { models: ['scripted'], default: 'scripted' })),
    'GET /approvals': () => reply(200, { approvals: listApprovals(state, query.get('session')) }),
    'POST /approvals/:id/decision': (id) =>
      id.startsWith('dap-') ? decideDelegated(state, id, body) : decide(state, id, body, auditFails),
    'GET /sessions': () =>
      reply(200, { sessions: liveSessions(state).map(({ id, turn }) => ({ id, busy: !!turn })) }),
    'POST /sessions': () =>
      has('resume') && body?.resume ? reopenSession(state, body) : openSession(state, body),
    // Without the index, `index` is read as a session id: the 404 says `unknown session`.
    'GET /sessions/index': has('sessions.index') && (() => sessionIndex(state, query)),
    'GET /sessions/:id': status,
    'GET /sessions/:id/status': status,
    'POST /sessions/:id/prompt': (id) => prompt(state, id, liveSession(state, id), body),
    'POST /sessions/:id/cancel': inSession((session) => cancel(state, session)),
    'POST /sessions/:id/interrupt': has('interrupt') && inSession((s) => steer(s, body)),
    'POST /sessions/:id/name': has('session.name') && inSession((s) => rename(s, body)),
    'GET /sessions/:id/entries': has('entries') && inSession((s) => entriesPage(s, query)),
    'GET /sessions/:id/events': has('events.sse') && inSession((s) => eventStream(state, s, query)),
    'POST /missions': has('missions') && (() => startMission(state, body)),
    'GET /missions/:id': has('missions') && ((id) => missionStatus(state, id)),
    'POST /missions/:id/cancel': has('missions') && ((id) => cancelMission(state, id)),
  };

  const segments = pathname.split('/');
  const id = segments[2] ?? '';
  const pattern = segments.map((segment, index) => (index === 2 ? ':id' : segment)).join('/');
  const handle = routes[`${method} ${pathname}`] || routes[`${method} ${pattern}`];
  return handle ? handle(id) : noSuchRoute();
}

const health = ({ isCurrent, protocol }: State) => ({
  status: 'ok',
  ...(isCurrent && { protocol, version: VERSION }),
});

const info = ({ protocol, features, basic }: State) => ({
  version: VERSION,
  protocolVersion: protocol,
  features: [...features, ...(basic ? ['auth.basic'] : [])].sort(),
});

function listApprovals(state: State, sessionId: string | null) {
  const own = [...currentQueue(state).values()].map(({ row }) => row);
  const rows = [...own, ...pendingDelegatedRows(state), ...state.rawRows];
  return sessionId === null ? rows : rows.filter((row) => row?.sessionId === sessionId);
}
