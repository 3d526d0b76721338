import { createECDH, randomBytes, randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import ece from 'http_ece';
import type { PushPayload } from '#protocol/push.ts';
import { afterTest } from './cleanup.ts';
import { verifyVapid } from './vapid.ts';

const MAX_BODY_BYTES = 4096;
const PATIENCE_MS = 20_000;

type Reply = { status: number | 'hang'; headers?: Record<string, string>; problem?: string };

export interface ReceivedPush {
  payload: PushPayload;
  plaintext: string;
  headers: IncomingHttpHeaders;
  vapid: ReturnType<typeof verifyVapid>;
  at: number;
}

function createSubscriber(origin: string, now: () => number) {
  const privateKey = createECDH('prime256v1');
  const p256dh = privateKey.generateKeys('base64url');
  const auth = randomBytes(16).toString('base64url');
  const received: ReceivedPush[] = [];
  const attempts: (Reply & { at: number })[] = [];
  const taken = new Set<ReceivedPush>();
  const arrivals = new EventEmitter();
  let scripted = { reply: { status: 201 } as Reply, times: 0 };

  function judge(headers: IncomingHttpHeaders, body: Buffer): Reply {
    if (body.length > MAX_BODY_BYTES) return { status: 413, problem: `a body of ${body.length} bytes` };
    if (!/^\d+$/.test(String(headers.ttl))) return { status: 400, problem: 'no TTL in whole seconds' };
    if (headers['content-encoding'] !== 'aes128gcm') return { status: 415, problem: 'not aes128gcm' };
    let vapid: ReceivedPush['vapid'];
    try {
      vapid = verifyVapid(headers.authorization, origin, now());
    } catch (error) {
      return { status: 403, problem: String(error) };
    }
    const reply = scripted.times-- > 0 ? scripted.reply : { status: 201 };
    if (reply.status === 'hang' || reply.status >= 300) return reply;
    try {
      const plaintext = ece.decrypt(body, { version: 'aes128gcm', privateKey, authSecret: auth }).toString();
      received.push({ payload: JSON.parse(plaintext), plaintext, headers, vapid, at: now() });
    } catch (error) {
      return { status: 400, problem: `not encrypted JSON: ${error}` };
    }
    arrivals.emit('push');
    return reply;
  }

  const subscriber = {
    subscription: { endpoint: `${origin}/push/${randomUUID()}`, keys: { p256dh, auth } },
    /** The pushes that were accepted. */
    received,
    /** Every request, accepted or not, with the status it was given. */
    attempts,

    /** The oldest matching push that no earlier call returned, waiting for one if need be. */
    async next(matches: (push: ReceivedPush) => unknown = () => true) {
      const signal = AbortSignal.timeout(PATIENCE_MS);
      while (!signal.aborted) {
        const push = received.find((candidate) => !taken.has(candidate) && matches(candidate));
        if (push) {
          taken.add(push);
          return push;
        }
        await once(arrivals, 'push', { signal }).catch(() => {});
      }
      throw new Error(`No matching push came. Attempts: ${JSON.stringify(attempts)}`);
    },

    /** Sets the reply to valid pushes: from now on, or for the next few `times`. */
    respond(reply: Reply | Reply['status'], { times = Number.POSITIVE_INFINITY } = {}) {
      scripted = { reply: typeof reply === 'object' ? reply : { status: reply }, times };
    },
  };

  async function receive(request: IncomingMessage) {
    const reply = judge(request.headers, await buffer(request));
    attempts.push({ ...reply, at: now() });
    return reply;
  }

  return { subscriber, receive };
}

/** A Web Push service on loopback whose subscribers' keys the test holds. It stops after the test. */
export async function startPushService({ now = () => Date.now() } = {}) {
  const receivers = new Map<string, (request: IncomingMessage) => Promise<Reply>>();
  const server = createServer((request, response) => {
    const receive = request.method === 'POST' && receivers.get(origin + request.url);
    if (!receive) return void response.writeHead(404).end();
    receive(request).then(
      ({ status, headers, problem }) => status === 'hang' || response.writeHead(status, headers).end(problem),
      () => response.destroy(),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  function subscribe() {
    const { subscriber, receive } = createSubscriber(origin, now);
    receivers.set(subscriber.subscription.endpoint, receive);
    return subscriber;
  }

  async function stop() {
    const closed = new Promise((resolve) => server.close(resolve));
    server.closeAllConnections();
    await closed;
  }

  afterTest(stop);
  return { origin, subscribe, stop };
}

export type PushService = Awaited<ReturnType<typeof startPushService>>;
export type Subscriber = ReturnType<PushService['subscribe']>;
