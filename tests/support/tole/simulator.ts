import { createToleMachine } from './machine.ts';
import type { MachineOptions } from './state.ts';
import { type Address, listen } from './transport.ts';

export type { FaultKind } from './faults.ts';
export { createToleMachine, type ToleMachine } from './machine.ts';
export type { Generation } from './state.ts';
export { ConnectionDropped } from './wire.ts';

/**
 * A `tole serve` of either generation on loopback, or on a Unix socket.
 * Prompts follow script.ts; controls.ts and faults.ts list what a test can do to it.
 */
export async function startSimulatedTole(options: MachineOptions & Address = {}) {
  const machine = createToleMachine(options);
  const { restart, stop } = machine;
  const { socketPath } = options;
  let server = await listen(machine.handle, options);
  let listening = true;
  const { port } = server;

  async function goOffline() {
    listening = false;
    await server.close();
  }

  async function goOnline() {
    if (!listening) server = await listen(machine.handle, { port, socketPath });
    listening = true;
  }

  return Object.assign(machine, {
    url: socketPath ? `unix:${socketPath}` : `http://127.0.0.1:${port}`,
    port,
    socketPath,
    /** How many of the 32 connections are taken. */
    connections: () => server.connections(),
    /** Refuses connections but forgets nothing, like a network that is down. */
    goOffline,
    goOnline,
    /** Comes back at the same address, also after `stop()`, with no queue and no live session. */
    async restart(changes?: { token?: string }) {
      restart(changes);
      server.dropConnections();
      await goOnline();
    },
    async stop() {
      stop();
      await goOffline();
    },
  });
}

export type SimulatedTole = Awaited<ReturnType<typeof startSimulatedTole>>;
