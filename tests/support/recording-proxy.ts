import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import type { AddressInfo } from 'node:net';
import { pipeline } from 'node:stream';
import { afterTest } from './cleanup.ts';

/** Stands in front of a server on loopback, to see what it is sent and to delay some of it. */
export async function startRecordingProxy(target: string) {
  const lines: string[] = [];
  let held: { match: RegExp; released: Promise<void> } | undefined;

  const server = createServer(async (request, response) => {
    const { method, url: path, rawHeaders } = request;
    const line = `${method} ${path}`;
    lines.push(line);
    if (held?.match.test(line)) await held.released;
    // Raw headers keep their spelling: tole 0.8 reads `Authorization` only with the capital.
    const upstream = forward(target, { method, path, headers: rawHeaders, agent: false }, (reply) => {
      pipeline(reply, response.writeHead(reply.statusCode, reply.rawHeaders), () => {});
    });
    upstream.on('error', () => response.destroy());
    response.on('close', () => upstream.destroy());
    request.pipe(upstream);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterTest(() => server.close().closeAllConnections());

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** The requests so far that match, each as `METHOD /path`. */
    seen: (match: RegExp) => lines.filter((line) => match.test(line)),
    /** Keeps matching requests waiting until the returned function is called. */
    hold(match: RegExp) {
      let release = () => {};
      const released = new Promise<void>((resolve) => {
        release = resolve;
      });
      held = { match, released };
      return release;
    },
  };
}
