import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { isInside } from './queue.ts';
import { TOKENS_PER_STEP } from './script.ts';
import { createSession, makeRoom } from './sessions.ts';
import type { Session, State } from './state.ts';
import { cancelTurn, startTurn } from './turns.ts';
import { usageReport } from './usage.ts';
import { ConnectionDropped, invalidJson, type Json, refuse, reply, unknownSession } from './wire.ts';

const MAX_STEERING_BYTES = 8192;
const MAX_STEERING_QUEUED = 16;

export const atCapacity = () => refuse(503, 'at capacity: every session is busy');
export const sessionBusy = () => refuse(409, 'session is busy running a turn');

export function openSession(state: State, body: Json) {
  if (body === undefined) return invalidJson();
  const asked = resolve(state.workspace, typeof body.cwd === 'string' ? body.cwd : '.');
  if (!existsSync(asked))
    return refuse(state.confinesFolders ? 403 : 500, `cwd "${body.cwd}": No such file or directory`);
  const folder = realpathSync(asked);
  if (state.confinesFolders && !isInside(state.workspace, folder)) {
    return refuse(403, `cwd "${body.cwd}" escapes the server workspace root ${state.workspace}`);
  }
  if (!makeRoom(state)) return atCapacity();
  // Classic ignores keys that it does not know, so it opens a session that can write.
  const planMode = state.isCurrent && body.plan_mode === true;
  const { id } = createSession(state, { folder, planMode });
  return reply(200, { sessionId: id, workspace: folder, ...(planMode && { planMode }) });
}

export function sessionStatus(state: State, session: Session) {
  const busy = session.turn !== undefined;
  return reply(200, {
    id: session.id,
    busy,
    entries: busy ? null : session.entries.length,
    ...(state.hasUsageReport && { usage_report: busy ? null : usageReport(session) }),
    ...(state.isCurrent && {
      model: 'scripted',
      effort: null,
      name: session.name,
      contextWindow: 128_000,
      contextUsed: session.steps.length > 0 ? TOKENS_PER_STEP.prompt : 0,
      snapshotAt: busy ? session.lastActivity : state.now(),
      stale: busy,
    }),
  });
}

export async function prompt(state: State, id: string, session: Session | undefined, body: Json) {
  if (body === undefined) return invalidJson();
  if (typeof body.text !== 'string') return refuse(400, 'missing text');
  if (!session) return state.isCurrent ? unknownSession() : refuse(500, `unknown session: ${id}`);
  if (session.turn) return sessionBusy();
  if (session.interrupted) return refuse(409, 'interrupted turn', { state: 'planning' });
  // Classic never closes a turn that stopped for an approval, even once that is denied.
  if (!state.isCurrent && session.parked.size > 0) {
    return refuse(500, 'run_turn requires pc Idle or Final, found Planning');
  }
  const outcome = await startTurn(state, session, body.text);
  if (!outcome) throw new ConnectionDropped();
  return reply(200, outcome);
}

export function cancel(state: State, session: Session) {
  cancelTurn(state, session);
  return reply(200, { cancelled: true, sessionId: session.id });
}

export function steer(session: Session, body: Json) {
  if (body === undefined) return invalidJson();
  if (typeof body.text !== 'string') return refuse(400, 'missing text');
  if (!session.turn) return refuse(409, 'no turn is running in this session');
  const text = body.text.trim();
  if (!text) return refuse(400, 'interrupt text is empty');
  if (Buffer.byteLength(text) > MAX_STEERING_BYTES) {
    return refuse(400, `interrupt text exceeds ${MAX_STEERING_BYTES} bytes`);
  }
  if (session.steering.length >= MAX_STEERING_QUEUED) {
    return refuse(400, `${MAX_STEERING_QUEUED} interrupts are already pending`);
  }
  const urgent = body.urgent === true;
  session.steering.push({ text, urgent });
  return reply(202, { queued: true, urgent, sessionId: session.id });
}
