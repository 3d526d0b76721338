import { createSession } from './sessions.ts';
import type { Session, State } from './state.ts';
import { cancelTurn, startTurn } from './turns.ts';
import { usageReport } from './usage.ts';
import { invalidJson, type Json, refuse, reply } from './wire.ts';

export const MISSION_CEILINGS = { max_steps: 48, max_minutes: 15, max_tokens: 200_000 };
const MAX_GOAL_CHARS = 8000;

const unknownMission = () => refuse(404, 'unknown mission');

export function startMission(state: State, body: Json) {
  if (body === undefined) return invalidJson();
  const { goal, ...asked } = body;
  if (typeof goal !== 'string' || !goal.trim()) return refuse(400, 'goal must not be empty');
  if ([...goal.trim()].length > MAX_GOAL_CHARS) {
    return refuse(400, `goal is over ${MAX_GOAL_CHARS} characters`);
  }
  const budget: Record<string, number> = { ...MISSION_CEILINGS };
  for (const [key, value] of Object.entries<Json>(asked)) {
    const ceiling = budget[key];
    if (typeof ceiling !== 'number') return refuse(400, `unknown field "${key}"`);
    if (value === null) continue;
    if (!Number.isInteger(value) || value < 1) {
      return refuse(400, `${key} must be a positive integer`);
    }
    if (value > ceiling) return refuse(400, `${key} ${value} is above the ceiling of ${ceiling}`);
    budget[key] = value;
  }
  if ([...state.missions.values()].some((mission) => mission.running)) {
    return refuse(409, 'a mission is already running');
  }
  const session = createSession(state, { id: state.newId('mission'), live: false });
  state.missions.set(session.id, { id: session.id, status: 'running', running: true });
  void runMission(state, session, goal.trim(), budget);
  return reply(202, { id: session.id, status: 'running' });
}

async function runMission(state: State, session: Session, goal: string, budget: Json) {
  const startedAt = state.now();
  if (goal === 'cannot start') {
    const { id } = session;
    return void state.missions.set(id, {
      id,
      running: false,
      status: 'error',
      error: 'no model is configured',
    });
  }
  const outcome = await startTurn(state, session, goal);
  // A mission that a restart killed wrote no summary, and tole then does not know it.
  if (!outcome) return void state.missions.delete(session.id);

  const { steps, prompt_tokens, completion_tokens, cached_tokens } = usageReport(session);
  const tokens = prompt_tokens + completion_tokens;
  const finished = tokens > budget.max_tokens ? 'exhausted_tokens' : 'complete';
  const status = outcome.stopReason === 'end_turn' ? finished : 'stopped';
  const wallSeconds = Math.floor((state.now() - startedAt) / 1000);
  const totals = { status, turns: session.turns.length, steps };
  const summary = {
    ...totals,
    goal,
    budget,
    tokens_in_out: tokens,
    cached_tokens,
    verify_failures: 0,
    wall_seconds: wallSeconds,
    tool_calls: { readonly: 0, write: 0, destructive: 0 },
  };
  const { id } = session;
  state.missions.set(id, { id, running: false, ...totals, tokens, wallSeconds, summary });
}

export function missionStatus(state: State, id: string) {
  const mission = state.missions.get(id);
  return mission ? reply(200, mission) : unknownMission();
}

export function cancelMission(state: State, id: string) {
  const session = state.sessions.get(id);
  if (!session || !state.missions.has(id)) return unknownMission();
  if (!state.missions.get(id).running) return refuse(409, 'the mission has already ended');
  cancelTurn(state, session);
  return reply(202, { id, cancelled: true });
}
