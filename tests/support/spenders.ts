import { expect } from 'vitest';
import { type SimulatedGurtos, startSimulatedGurtos } from './gurtos/simulator.ts';
import { apiClient, type Relay } from './relay-process.ts';

/** A simulated GurtOS, paired with the relay as its owner would. */
export async function addGurtos(relay: Relay, running?: SimulatedGurtos) {
  const gurtos = running ?? (await startSimulatedGurtos());
  const added = await relay.nod('box', 'add', gurtos.url, '--code', gurtos.pairingCode({ owner: true }));
  expect(added.code, added.stderr).toBe(0);
  return gurtos;
}

/** A script with an agent token, whose calls to the desk return at once. */
export async function addScript(relay: Relay, name = 'builder') {
  const { token } = JSON.parse((await relay.nod('agent', 'add', name, '--json')).stdout);
  async function post(path: string, body: object) {
    const reply = await apiClient(relay.url, token)('POST', `/agent/${path}`, body);
    expect(reply.status, JSON.stringify(reply.body)).toBeLessThan(300);
    return reply.body;
  }
  const spend = (call: object) => post('spend', { tool: 'order', waitSeconds: 0, ...call });
  return {
    spend,
    pay: async (call) => post('settle', { callId: (await spend(call)).callId, cents: call.cents }),
    /** A call that was granted and is not settled by then becomes unsettled. */
    end: (task: string) => post('tasks/end', { task, state: 'failed' }),
  };
}
