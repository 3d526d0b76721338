import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { afterTest } from './cleanup.ts';

/**
 * The network between a client and a server on loopback, byte for byte. A new connection costs a round trip before
 * its first byte, as TCP's handshake does.
 */
export async function startBadLink(target: string, { roundTripMs = 0 } = {}) {
  const sockets = new Set<Socket>();
  const requests: string[] = [];
  let isRefusing = false;
  let hung: { over: Promise<void>; end(): void } | undefined;

  const after = (ms: number) => (ms > 0 ? new Promise((resolve) => setTimeout(resolve, ms)) : undefined);

  function carry(from: Socket, to: Socket, opened?: Promise<unknown>) {
    let last: Promise<unknown> = Promise.resolve();
    const send = (arrive: () => unknown) => {
      const travelled = Promise.resolve(opened).then(() => after(roundTripMs / 2));
      last = Promise.all([last, travelled])
        .then(() => hung?.over)
        .then(arrive);
    };
    sockets.add(from);
    from.on('data', (bytes) => send(() => to.write(bytes)));
    from.on('end', () => send(() => to.end()));
    from.on('error', () => {});
    from.on('close', () => {
      sockets.delete(from);
      send(() => to.destroySoon());
    });
  }

  const options = { allowHalfOpen: true, noDelay: true };
  const server = createServer(options, (client) => {
    if (isRefusing) return void client.resetAndDestroy();
    const upstream = connect({ ...options, host: '127.0.0.1', port: Number(new URL(target).port) });
    client.on('data', (bytes) => {
      const line = /^([A-Z]+ \S+) HTTP\//.exec(bytes.toString('latin1'))?.[1];
      if (line) requests.push(line);
    });
    carry(client, upstream, after(roundTripMs));
    carry(upstream, client);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;

  function drop() {
    for (const socket of sockets) socket.destroy();
  }

  function restore() {
    isRefusing = false;
    hung?.end();
    hung = undefined;
  }

  function close() {
    drop();
    server.close();
  }
  afterTest(close);

  return {
    port,
    url: `http://127.0.0.1:${port}`,
    /** The plain HTTP requests that clients have sent so far and that match, each as `METHOD /path`. */
    seen: (match: RegExp) => requests.filter((line) => match.test(line)),
    delay(ms: number) {
      roundTripMs = ms;
    },
    /** Connections open and stay open, and nothing crosses. What was sent meanwhile arrives after `restore`. */
    hang() {
      isRefusing = false;
      let end = () => {};
      const over = new Promise<void>((resolve) => {
        end = resolve;
      });
      hung ??= { over, end };
    },
    /** Ends the open connections, and resets each new one. */
    refuse() {
      drop();
      restore();
      isRefusing = true;
    },
    /** Ends the open connections. What a hang held back is lost. */
    drop,
    restore,
    close,
  };
}
