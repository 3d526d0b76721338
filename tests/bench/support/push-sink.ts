import { createECDH, randomBytes } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import ece from 'http_ece';
import { loopbackServer } from '../../support/loopback-server.ts';
import { until } from './client.ts';

/** A push service that notes when a body has arrived and decrypts it only later, off the clock. */
export async function startPushSink() {
  const arrivals = new Map<string, { at: number; body: Buffer }[]>();
  const { port } = await loopbackServer(async (request, response) => {
    const body = await buffer(request).catch(() => undefined);
    if (body) arrivals.get(request.url)?.push({ at: performance.now(), body });
    response.writeHead(201).end();
  });
  const origin = `http://127.0.0.1:${port}`;

  function subscribe() {
    const [privateKey, auth] = [createECDH('prime256v1'), randomBytes(16).toString('base64url')];
    const [path, unread] = [`/${arrivals.size}`, []];
    arrivals.set(path, unread);
    const decrypted = (body: Buffer) =>
      ece.decrypt(body, { version: 'aes128gcm', privateKey, authSecret: auth });
    return {
      subscription: { endpoint: origin + path, keys: { p256dh: privateKey.generateKeys('base64url'), auth } },
      takeArrived: () => unread.splice(0).map(({ body }) => JSON.parse(decrypted(body)).notification),
      /** When the push that holds `text` arrived. Earlier ones are dropped. */
      async arrivalOf(text: string): Promise<number> {
        for (;;) {
          const { at, body } = await until(() => unread.shift(), 20);
          if (decrypted(body).includes(text)) return at;
        }
      },
    };
  }
  return { origin, subscribe };
}
