import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterTest } from './cleanup.ts';

/** An HTTP server of the test's own, which counts the connections it gets. */
export async function loopbackServer(handler, port = 0) {
  const server = createServer(handler);
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const close = () => {
    server.closeAllConnections();
    return new Promise((resolve) => server.close(resolve));
  };
  const handle = {
    port: server.address().port,
    url: `http://127.0.0.1:${server.address().port}`,
    connections: 0,
    close,
  };
  server.on('connection', () => handle.connections++);
  afterTest(close);
  return handle;
}
