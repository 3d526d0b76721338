import { pipeline } from 'node:stream';
import { text } from 'node:stream/consumers';
import { loopbackServer } from '../loopback-server.ts';
import { createGurtosMachine } from './machine.ts';

export { createGurtosMachine } from './machine.ts';

/** A GurtOS 0.2 box on loopback, stopped after the test. machine.ts lists its controls. */
export async function startSimulatedGurtos({ port = 0, ...options } = {}) {
  const machine = createGurtosMachine(options);
  const server = await loopbackServer(async (request, response) => {
    try {
      const { method, url: path, headers } = request;
      const reply = await machine.handle({ method, path, headers, body: await text(request) });
      response.writeHead(reply.status, { 'content-type': 'application/json', ...reply.headers });
      if (!reply.stream) return void response.end(JSON.stringify(reply.body));
      response.flushHeaders();
      pipeline(reply.stream, response, () => {});
    } catch {
      response.destroy();
    }
  }, port);
  return Object.assign(machine, { url: server.url, port: server.port, stop: server.close });
}

export type SimulatedGurtos = Awaited<ReturnType<typeof startSimulatedGurtos>>;
