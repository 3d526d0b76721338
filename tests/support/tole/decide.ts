import { currentQueue } from './queue.ts';
import { announce, liveSession } from './sessions.ts';
import type { Queued, State } from './state.ts';
import { resumeTurn } from './turns.ts';
import { ConnectionDropped, type Decision, invalidJson, type Json, refuse, reply } from './wire.ts';

const STATUS_OF = { allow: 'approved', deny: 'denied' };

export async function decide(state: State, id: string, body: Json, auditFails: boolean) {
  if (body === undefined) return invalidJson();
  const decision: Decision = body.decision;
  if (decision !== 'allow' && decision !== 'deny') {
    return refuse(400, "decision must be 'allow' or 'deny'");
  }
  const queued = currentQueue(state).get(id);
  if (!queued) return refuse(404, 'unknown approval id');
  if (recordVerdict(state, queued, decision)) state.applied.push({ id, decision });

  const { status, sessionId } = queued.row;
  if (state.isCurrent && status !== STATUS_OF[decision]) {
    return refuse(409, `this approval is already ${status}`, { id, status });
  }
  if (state.isCurrent && queued.audited) return reply(200, { id, status, resuming: false });

  // The verdict already shows in the queue, but its audit record needs the session's file,
  // which a running turn keeps locked.
  const { boot } = state;
  queued.audited = !auditFails;
  await liveSession(state, sessionId)?.turn;
  if (state.boot !== boot) throw new ConnectionDropped();
  if (auditFails) return refuse(500, 'audit write failed');

  if (decision === 'deny') return reply(200, { id, status });
  if (!resume(state, queued) && state.isCurrent) {
    const error = 'the session is not live, so nothing was resumed';
    return refuse(409, error, { id, status, resuming: false });
  }
  return reply(202, { id, status, resuming: true });
}

/** Only a pending row changes. */
export function recordVerdict(state: State, queued: Queued, decision: Decision) {
  if (queued.row.status !== 'pending') return false;
  queued.row.status = STATUS_OF[decision];
  queued.granted = decision === 'allow';
  announce(state.sessions.get(queued.row.sessionId), 'approval_resolved', queued.row);
  return true;
}

export function resume(state: State, queued: Queued) {
  const session = liveSession(state, queued.row.sessionId);
  if (!session) {
    queued.granted = false;
    return false;
  }
  state.resumes.push(session.id);
  resumeTurn(state, session, queued.script);
  return true;
}
