import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { type WebSocket, WebSocketServer } from 'ws';
import { afterTest } from './cleanup.ts';
import { loopbackServer } from './loopback-server.ts';
import { verifyVapid } from './vapid.ts';

/** The code of Firefox's `ack` for a message that it decrypted and gave to the worker. */
export const DELIVERED = 100;

/** Mozilla's push service, on loopback. It holds no subscriber's keys: only Firefox can read what passes through. */
export async function startFirefoxPushService() {
  const uaid = randomUUID().replaceAll('-', '');
  const serverKeys = new Map<string, string>();
  const acks: number[] = [];
  let browser: WebSocket | undefined;
  const send = (message: object) => browser?.send(JSON.stringify(message));

  const endpoints = await loopbackServer(async (request, response) => {
    const channelID = request.url.slice(1);
    if (!serverKeys.has(channelID)) return response.writeHead(410).end();
    try {
      const { publicKey } = verifyVapid(request.headers.authorization, endpoints.url, Date.now());
      if (publicKey !== serverKeys.get(channelID)) throw new Error('not the key that was subscribed with');
    } catch (error) {
      return response.writeHead(403).end(String(error));
    }
    const data = (await buffer(request)).toString('base64url');
    const headers = { encoding: request.headers['content-encoding'] };
    send({ messageType: 'notification', channelID, version: randomUUID(), data, headers });
    response.writeHead(201).end();
  });

  function hear({ messageType, channelID, key, updates }) {
    const reply = (fields = {}) => send({ messageType, status: 200, channelID, ...fields });
    switch (messageType) {
      case 'hello':
        return reply({ uaid, use_webpush: true });
      case 'register':
        serverKeys.set(channelID, Buffer.from(key, 'base64url').toString('base64url'));
        return reply({ pushEndpoint: `${endpoints.url}/${channelID}` });
      case 'unregister':
        serverKeys.delete(channelID);
        return reply();
      case 'ack':
        return acks.push(...updates.map(({ code }) => code));
      case undefined:
        return send({});
    }
  }

  const sockets = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  sockets.on('connection', (socket) => {
    browser = socket;
    socket.on('message', (text) => hear(JSON.parse(String(text))));
  });
  await once(sockets, 'listening');
  afterTest(() => {
    for (const socket of sockets.clients) socket.terminate();
    sockets.close();
  });

  return {
    origin: endpoints.url,
    socketUrl: `ws://127.0.0.1:${(sockets.address() as AddressInfo).port}/`,
    acks,
  };
}
