import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import { freePort } from '../free-port.ts';
import { ConnectionDropped, type Reply, refuse, type WireRequest } from './wire.ts';

const MAX_CONNECTIONS = 32;
const MAX_BODY_BYTES = 1024 * 1024;
const KEEP_ALIVE_MS = 15_000;

type Handle = (request: WireRequest) => Promise<Reply>;
export type Address = { port?: number; socketPath?: string };

export async function listen(handle: Handle, { port, socketPath }: Address) {
  const slots = new Set<Socket>();
  const prompting = new Set<Socket>();

  const server = createServer(async (request, response) => {
    const { socket } = request;
    // tole notices that a client has gone only once the turn is over.
    if (request.url?.endsWith('/prompt')) prompting.add(socket);
    try {
      const answer = await read(request, handle);
      if (!answer.subscribe) slots.delete(socket);
      send(response, answer);
    } catch (error) {
      slots.delete(socket);
      socket.destroy();
      if (!(error instanceof ConnectionDropped)) throw error;
    } finally {
      prompting.delete(socket);
    }
  });
  server.on('connection', (socket) => {
    if (slots.size >= MAX_CONNECTIONS) return void socket.destroy();
    slots.add(socket);
    socket.on('close', () => prompting.has(socket) || slots.delete(socket));
  });
  server.listen(socketPath ? { path: socketPath } : { port: port ?? (await freePort()), host: '127.0.0.1' });
  await once(server, 'listening');

  return {
    port: socketPath ? undefined : (server.address() as AddressInfo).port,
    connections: () => slots.size,
    dropConnections: () => server.closeAllConnections(),
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}

async function read(request: IncomingMessage, handle: Handle) {
  if (Number(request.headers['content-length']) > MAX_BODY_BYTES)
    return refuse(413, 'request body too large');
  const body = await text(request).catch(() => Promise.reject(new ConnectionDropped()));
  if (request.headers['transfer-encoding']) return refuse(400, 'Transfer-Encoding is not supported');
  const { method = '', url: path = '', rawHeaders } = request;
  const pairs = rawHeaders.flatMap((name, i) => (i % 2 ? [] : [[name, rawHeaders[i + 1]]]));
  return handle({ method, path, headers: Object.fromEntries(pairs), body });
}

function send(response: ServerResponse, { status, body, subscribe }: Reply) {
  if (subscribe) return stream(response, subscribe);
  // A fault may give a string, to answer with something that is not JSON.
  const payload = typeof body === 'string' ? body : JSON.stringify(body);
  response.writeHead(status, {
    'Content-Type': 'application/json',
    'Content-Length': Buffer.byteLength(payload),
    Connection: 'close',
  });
  response.end(payload);
}

function stream(response: ServerResponse, subscribe: NonNullable<Reply['subscribe']>) {
  if (response.destroyed) return;
  response.writeHead(200, { 'Content-Type': 'text/event-stream', Connection: 'close' });
  const write = (frame: string) => response.writableEnded || response.write(`${frame}\n\n`);
  const keepAlive = setInterval(() => write(': keep-alive'), KEEP_ALIVE_MS);
  const unsubscribe = subscribe({
    send: (event, data, id) =>
      write(`${id ? `id: ${id}\n` : ''}event: ${event}\ndata: ${JSON.stringify(data)}`),
    end: () => response.end(),
  });
  response.on('close', () => {
    clearInterval(keepAlive);
    unsubscribe();
  });
}
