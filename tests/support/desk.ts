import { expect } from 'vitest';
import { startRelay } from './relay-process.ts';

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
