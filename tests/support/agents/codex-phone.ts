import { randomUUID } from 'node:crypto';
import { expect } from 'vitest';
import type { Relay } from '../relay-process.ts';

const PATIENCE = { timeout: 40_000, interval: 40 };

/** An owner's view of Codex's terminal box. */
export async function codexPhone(relay: Relay) {
  const { api } = await relay.pair();
  const state = async () => (await api('GET', '/api/state')).body;
  const pending = async () => (await state()).approvals.filter(({ status }) => status === 'pending');
  const path = (id: string) => `/api/boxes/codex_terminal/sessions/${encodeURIComponent(id)}`;
  const detail = async (id: string) => (await api('GET', path(id))).body;
  const transcript = async (id: string) => (await api('GET', `${path(id)}/transcript?streamed=0`)).body;
  return {
    api,
    transcript,
    /** Each entry of these types as `type: text`. */
    lines: async (id: string, types = /^(user|steer|assistant|call|result|plan|note)$/) =>
      (await transcript(id)).entries
        ?.filter(({ type }) => types.test(type))
        .map(({ type, text }) => `${type}: ${text}`),
    session: async (id: string) => (await detail(id)).session,
    steer: (id: string, text: string) => api('POST', `${path(id)}/steer`, { requestId: randomUUID(), text }),
    pending,
    detail,
    sessions: async () => (await state()).sessions,
    approval: async ({ id }) => (await api('GET', `/api/approvals/${id}`)).body.approval,
    async card() {
      await expect.poll(pending, PATIENCE).toHaveLength(1);
      return (await pending())[0];
    },
    async answer({ id, digest }, answer: object) {
      const { status, body } = await api('POST', `/api/approvals/${id}/decision`, { digest, ...answer });
      expect(status, JSON.stringify(body)).toBeLessThan(300);
    },
    prompt: (id: string, text: string, requestId = randomUUID()) =>
      api('POST', `${path(id)}/prompt`, { requestId, text }),
    cancel: (id: string) => api('POST', `${path(id)}/cancel`),
    /** Waits until the session's last turn is like this. */
    lastTurn: (id: string, turn: object) =>
      expect.poll(async () => (await detail(id)).turns?.at(-1), PATIENCE).toMatchObject(turn),
  };
}
