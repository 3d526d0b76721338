import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf, NodError } from '../protocol/errors.ts';

const GOODBYE_MS = 1_000;

export interface Listener {
  port: number;
  close(): Promise<void>;
}

export async function listen(handler: RequestListener, host: string, port: number): Promise<Listener> {
  // Longer than a proxy's own idle time, so that it is never the relay that closes a connection about to be reused.
  const server = createServer({ keepAliveTimeout: 125_000, requestTimeout: 30_000 }, handler);
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    const busy = (error as NodeJS.ErrnoException).code === 'EADDRINUSE';
    const why = busy
      ? 'it is already in use. Stop what is using it, or pass another --port.'
      : messageOf(error);
    throw new NodError('unavailable', `Cannot listen on port ${port} of ${host}: ${why}`);
  }
  return {
    port: (server.address() as AddressInfo).port,
    async close() {
      const closed = once(server.close(), 'close');
      const tidy = setInterval(() => server.closeIdleConnections(), 10);
      const force = setTimeout(() => server.closeAllConnections(), GOODBYE_MS);
      await closed;
      clearInterval(tidy);
      clearTimeout(force);
    },
  };
}
