import { createECDH, randomBytes, randomUUID } from 'node:crypto';
import ece from 'http_ece';

/** A push endpoint on the wired network. Set `reply` to a status, a reply or 'hang' to make it misbehave. */
export function wiredSubscriber(network, host = `${randomUUID()}.push.test`) {
  const privateKey = createECDH('prime256v1');
  const keys = { p256dh: privateKey.generateKeys('base64url'), auth: randomBytes(16).toString('base64url') };
  const subscriber = {
    subscription: { endpoint: `https://${host}/send`, keys },
    reply: 201 as number | 'hang' | { status: number; headers?: object },
    attempts: 0,
    /** Accepted pushes: the payload's `notification`, with the request's headers and the plaintext. */
    received: [],
  };
  network.hosts.set(`https://${host}`, ({ headers, body }) => {
    subscriber.attempts++;
    if (subscriber.reply === 'hang') return new Promise(() => {});
    const reply = typeof subscriber.reply === 'number' ? { status: subscriber.reply } : subscriber.reply;
    if (reply.status >= 300) return reply;
    const plaintext = ece
      .decrypt(body, { version: 'aes128gcm', privateKey, authSecret: keys.auth })
      .toString();
    subscriber.received.push({ ...JSON.parse(plaintext).notification, headers, plaintext });
    return reply;
  });
  return subscriber;
}
