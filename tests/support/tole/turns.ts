import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { setImmediate as nextTurnOfLoop } from 'node:timers/promises';
import { enqueue, isInside, takeGrant } from './queue.ts';
import { nextCall, parseScript, type Script, type ToolCall } from './script.ts';
import { announce, appendEntry } from './sessions.ts';
import type { Session, State } from './state.ts';
import { recordModelCall } from './usage.ts';
import type { Json } from './wire.ts';

/** Runs a turn and gives the body of the prompt's reply. */
export function startTurn(state: State, session: Session, text: string) {
  const { id } = appendEntry(state, session, 'message', { role: 'user', text });
  session.turns.push({ userEntry: id, steps: 0 });
  session.parked.clear();
  session.progress = { times: 0, ran: 0 };
  const script = parseScript(text);
  return occupy(state, session, script, script.waits);
}

export function resumeTurn(state: State, session: Session, script: Script) {
  if (session.turn || !session.parked.delete(script)) return;
  void occupy(state, session, script, false);
}

export function cancelTurn(state: State, session: Session) {
  session.cancelled = true;
  state.gate.open(session, 'cancelled');
}

function occupy(state: State, session: Session, script: Script, waits: boolean): Promise<Json> {
  const { boot } = state;
  session.cancelled = false;
  deliverSteering(state, session);
  const modelCall: Promise<unknown> = waits ? state.gate.wait(session) : nextTurnOfLoop();
  const turn = modelCall.then(() => {
    if (state.boot !== boot) return undefined;
    session.turn = undefined;
    return actOn(state, session, script);
  });
  session.turn = turn;
  return turn;
}

function actOn(state: State, session: Session, script: Script): Json {
  const stop = (stopReason: string, problem: Json, more?: Json) =>
    state.isCurrent ? { stopReason, problem, ...more } : { stopReason: 'refusal' };
  const logError = (error: string, detail?: string) =>
    appendEntry(state, session, 'error', { error, detail }, session.entries.at(-1)?.id);

  if (script.fails && !session.cancelled) {
    const detail = 'http status: 400 Bad Request';
    logError('provider failed', detail);
    return stop('refusal', { kind: 'provider', subject: null, retryable: true, detail });
  }
  recordModelCall(session);
  if (session.cancelled) {
    logError('cancelled');
    return { stopReason: 'cancelled' };
  }
  if (script.quirk === 'ramble') {
    logError('budget exhausted', '32 steps');
    return { stopReason: 'max_tokens' };
  }
  const call = nextCall(script, ++session.progress.times, session.progress.ran);
  // Any steering withdraws an answer; only urgent steering withdraws a tool call.
  const urgent = session.steering.findLast((steer) => steer.urgent);
  if (urgent || (!call && session.steering.length > 0)) {
    logError('superseded by owner interrupt');
    deliverSteering(state, session);
    if (urgent) session.progress = { times: 0, ran: 0 };
    return actOn(state, session, urgent ? parseScript(urgent.text) : script);
  }
  if (!call) {
    announce(session, 'text_delta', { text: script.answer });
    appendEntry(state, session, 'message', { role: 'assistant', text: script.answer });
    return { stopReason: 'end_turn', text: script.answer };
  }
  const { tool } = call;
  if (session.planMode) {
    logError('unknown tool', tool);
    return stop('refusal', { kind: 'unknown_tool', subject: tool, retryable: false });
  }
  if (!takeGrant(state, script, call)) {
    logError('approval required', tool);
    const text = `[tole] The call to ${tool} was denied.`;
    if (state.isCurrent) appendEntry(state, session, 'message', { role: 'user', text, denial_note: true });
    const problem = { kind: 'approval', subject: tool, retryable: false };
    return stop('approval_required', problem, { approval: enqueue(state, session, script, call) });
  }
  runTool(state, session, call);
  session.progress.ran++;
  return actOn(state, session, script);
}

function deliverSteering(state: State, session: Session) {
  for (const { text, urgent } of session.steering.splice(0)) {
    state.steered.push(text);
    const payload = { role: 'user', text: `[owner interrupt] ${text}`, interrupt: true, urgent };
    appendEntry(state, session, 'message', { ...payload, source: 'owner' });
  }
}

function runTool(state: State, session: Session, { tool, input }: ToolCall) {
  const intent = appendEntry(state, session, 'intent', { tool, input, replay: 'guarded' });
  announce(session, 'tool_started', { tool, input });
  // Files are really written; programs are never really run.
  const result = input.path
    ? writeInside(session.folder, input.path, input.content ?? '')
    : { ok: true, output: { status: 0, stdout: '', stderr: '' } };
  appendEntry(state, session, 'tool_result', result, intent.id);
  const preview = JSON.stringify(result.output);
  announce(session, 'tool_finished', { tool, ok: result.ok, preview });
}

function writeInside(folder: string, path: string, content: string) {
  const file = resolve(folder, path);
  if (!isInside(folder, file)) return { ok: false, output: `${path} is outside the workspace` };
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
    return { ok: true, output: { path, bytes: Buffer.byteLength(content) } };
  } catch (error) {
    return { ok: false, output: String(error) };
  }
}
