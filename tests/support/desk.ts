import { expect } from 'vitest';
import { apiClient, startRelay } from './relay-process.ts';

/** A relay process with an owner's device that can answer what the desk is asked. */
export async function startDesk(options = {}) {
  const relay = await startRelay(options);
  const { api } = await relay.pair({ name: 'Pixel' });
  const approvals = async () => (await api('GET', '/api/state')).body.approvals;
  const open = async () => (await approvals()).filter(({ status }) => status === 'pending');

  async function pending(count: number) {
    await expect.poll(open).toHaveLength(count);
    return open();
  }

  async function answer(decision, approval?) {
    const { id, digest } = approval ?? (await pending(1))[0];
    return api('POST', `/api/approvals/${id}/decision`, { decision, digest });
  }

  return { relay, api, approvals, pending, answer };
}

/** The same, with the owner called boss, and two approvers: ops and security. */
export async function startTeamDesk() {
  const desk = await startDesk();
  const { relay, api, pending } = desk;
  const { device } = (await api('GET', '/api/me')).body;
  await api('PUT', `/api/devices/${device.id}/person`, { person: 'boss' });
  const apis = { boss: api };
  for (const person of ['ops', 'security']) {
    const { code } = (await api('POST', '/api/pairing-codes', { role: 'approver', person })).body;
    const { token } = (await apiClient(relay.url)('POST', '/api/pair', { code, name: 'Phone' })).body;
    apis[person] = apiClient(relay.url, token);
  }

  async function answerAs(person: string, decision = 'allow') {
    const [{ id, digest }] = await pending(1);
    return apis[person]('POST', `/api/approvals/${id}/decision`, { decision, digest });
  }

  return { ...desk, answerAs };
}
