import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { pipeline } from 'node:stream';
import { afterTest } from './cleanup.ts';

/** A proxy that leads every tunnel to one loopback port, whatever was asked for. `status` 0 never answers. */
export async function startForwardProxy({ toPort = 0, login = '', status = 200 } = {}) {
  const asked: string[] = [];
  const sockets = new Set();
  const server = createServer((request, response) => {
    asked.push(`${request.method} ${request.url}`);
    response.writeHead(502).end();
  });
  server.on('connect', (request, socket) => {
    asked.push(request.url);
    sockets.add(socket.on('error', () => {}).on('close', () => sockets.delete(socket)));
    const isKnown = !login || request.headers['proxy-authorization'] === `Basic ${btoa(login)}`;
    if (!status) return socket.resume().on('end', () => socket.destroy());
    if (!isKnown || status !== 200) return socket.end(`HTTP/1.1 ${isKnown ? status : 407} No\r\n\r\n`);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(socket, connect(toPort, '127.0.0.1'), socket, () => {});
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterTest(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  return { address: `127.0.0.1:${server.address().port}`, asked, open: () => sockets.size };
}
