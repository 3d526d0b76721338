import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import { messageOf, NodError } from '#protocol/errors.ts';
import { attempt, realWorld } from '../system/world.ts';
import { readTls, type TlsFiles } from './tls.ts';

const GOODBYE_MS = 1_000;
const CERTIFICATE_CHECK_MS = 3_600_000;

export interface Listener {
  port: number;
  close(): Promise<void>;
}

export async function listen(
  handler: RequestListener,
  host: string,
  port: number,
  tls?: TlsFiles,
): Promise<Listener> {
  // Longer than a proxy's own idle time, so that it is never the relay that closes a connection about to be reused.
  const timeouts = { keepAliveTimeout: 125_000, requestTimeout: 30_000 };
  const secure = tls && https.createServer({ ...timeouts, ...readTls(tls) }, handler);
  const server = secure ?? createServer(timeouts, handler);
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    const busy = (error as NodeJS.ErrnoException).code === 'EADDRINUSE';
    const why = busy
      ? 'it is already in use. Stop what is using it, or pass another --port.'
      : messageOf(error);
    throw new NodError('unavailable', `Cannot listen on port ${port} of ${host}: ${why}`);
  }
  const renew = () =>
    attempt(realWorld, 'reload the certificate', () => tls && secure?.setSecureContext(readTls(tls)));
  const renewing = setInterval(renew, CERTIFICATE_CHECK_MS);
  return {
    port: (server.address() as AddressInfo).port,
    async close() {
      clearInterval(renewing);
      const closed = once(server.close(), 'close');
      const tidy = setInterval(() => server.closeIdleConnections(), 10);
      const force = setTimeout(() => server.closeAllConnections(), GOODBYE_MS);
      await closed;
      clearInterval(tidy);
      clearTimeout(force);
    },
  };
}

/** Serves under the public URL's path as well as at the root, so a proxy may strip that path or pass it on. */
export function underBasePath(publicUrl: string, handler: RequestListener): RequestListener {
  const base = new URL(publicUrl).pathname.slice(0, -1);
  if (!base) return handler;
  return (request, response) => {
    // Without its slash, the app's relative URLs would resolve one level too high.
    if (request.url === base) return void response.writeHead(308, { Location: `${base}/` }).end();
    if (request.url?.startsWith(`${base}/`)) request.url = request.url.slice(base.length);
    handler(request, response);
  };
}
