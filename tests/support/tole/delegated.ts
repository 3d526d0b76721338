import { createHash } from 'node:crypto';
import { LIFETIME_SECONDS } from './queue.ts';
import type { Delegated, State } from './state.ts';
import { invalidJson, type Json, refuse, reply } from './wire.ts';

const DECISION_KEYS = ['decision', 'confirm', 'fingerprint'];

/** `fields` replace those of the row; `expiresInSeconds` sets its lifetime. */
export function addDelegated(state: State, fields: Json = {}) {
  const id = fields.id ?? state.newId('dap');
  const { goal = 'Tidy the changelog', tool = 'write_file', target = 'CHANGELOG.md' } = fields;
  const display = fields.display ?? `${tool} ${target ?? ''}`.trim();
  const row = {
    id,
    source: 'delegation',
    status: 'pending',
    goal,
    node: 'child-1',
    tool,
    target,
    display,
    fingerprint: createHash('sha256').update(`${id} ${display}`).digest('hex'),
    chain: ['root', 'child-1'],
    text: `Goal: ${goal}\nCall: ${display}`,
    ...fields,
  };
  const lifetimeSeconds = fields.expiresInSeconds ?? LIFETIME_SECONDS;
  const delegated = { row, createdAt: state.now(), lifetimeSeconds };
  state.delegated.set(id, delegated);
  return delegatedRow(state, delegated);
}

/** Unlike a session's row, this one counts down. */
export function delegatedRow(state: State, { row, createdAt, lifetimeSeconds }: Delegated): Json {
  const ageSeconds = Math.floor((state.now() - createdAt) / 1000);
  const expiresInSeconds = Math.max(0, lifetimeSeconds - ageSeconds);
  if (expiresInSeconds === 0 && row.status === 'pending') row.status = 'expired';
  return { ...row, ageSeconds, expiresInSeconds };
}

export const pendingDelegatedRows = (state: State) =>
  [...state.delegated.values()]
    .map((delegated) => delegatedRow(state, delegated))
    .filter((row) => row.status === 'pending');

export function decideDelegated(state: State, id: string, body: Json) {
  if (body === undefined) return invalidJson();
  const stray = Object.keys(body).find((key) => !DECISION_KEYS.includes(key));
  if (stray) return refuse(400, `unknown field "${stray}"`);
  const { decision, confirm, fingerprint } = body;
  if (decision !== 'allow' && decision !== 'deny') {
    return refuse(400, "decision must be 'allow' or 'deny'");
  }
  if (decision === 'allow' && (confirm !== id || fingerprint === undefined)) {
    return refuse(400, 'an allow needs the id as confirm, and the fingerprint');
  }
  const delegated = state.delegated.get(id);
  if (!delegated) return refuse(404, 'unknown approval id');
  const row = delegatedRow(state, delegated);
  if (row.status !== 'pending') return refuse(409, `this request is already ${row.status}`);
  if (fingerprint !== undefined && fingerprint !== row.fingerprint) {
    return refuse(409, 'the fingerprint is not that of this request');
  }
  delegated.row.status = decision === 'allow' ? 'allowed' : 'denied';
  state.applied.push({ id, decision });
  return reply(200, { id, source: 'delegation', status: delegated.row.status });
}
