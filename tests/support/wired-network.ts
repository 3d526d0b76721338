import { addAbortSignal } from 'node:stream';
import { NetworkError, ReplyTooLarge } from '../../server-push-relay/system/network.ts';

/** A network with no sockets: each origin is a function. It fails the ways the real one does, on the given clock. */
export function wiredNetwork(clock) {
  const hosts = new Map();
  const down = new Set<string>();

  function send({ method, url, headers, body, timeoutMs, maxReplyBytes, signal }) {
    const { origin, pathname, search } = new URL(url);
    const handle = hosts.get(origin);
    if (!handle || down.has(origin) || signal?.aborted) {
      return Promise.reject(new NetworkError('unsent', 'connect ECONNREFUSED'));
    }
    return new Promise((resolve, reject) => {
      const abandon = () => reject(new NetworkError('abandoned', 'no reply in time'));
      const cancel = timeoutMs ? clock.after(timeoutMs, abandon) : () => {};
      signal?.addEventListener('abort', abandon);
      Promise.resolve(handle({ method, path: pathname + search, headers, body }))
        .then(
          (reply) => {
            const text = JSON.stringify(reply.body) ?? '';
            if (text.length > maxReplyBytes) reject(new ReplyTooLarge());
            else resolve({ headers: {}, text, ...reply });
          },
          () => reject(new NetworkError('closed', 'socket hang up')),
        )
        .finally(() => {
          cancel();
          signal?.removeEventListener('abort', abandon);
        });
    });
  }

  async function stream(request) {
    const reply = await send({ method: 'GET', ...request });
    return { status: reply.status, chunks: reply.stream && addAbortSignal(request.signal, reply.stream) };
  }

  return { send, stream, hosts, down };
}
