import { randomInt } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer } from 'node:net';

// Below the ports that the system hands out, so no other socket takes one while its server starts or restarts.
const [FIRST, LAST] = [21_000, 32_000];
/** Not its own number, which Caddy takes for HTTP/3. */
const reservationOf = (port: number) => port - (LAST - FIRST);

const listens = (socket) =>
  once(socket, 'listening').then(
    () => true,
    () => false,
  );

/**
 * For a server that must know its address before it starts, or that comes back on the same one. A UDP port that stands
 * for it is held until this process ends, which keeps every other test from a port whose server is stopped.
 */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = randomInt(FIRST, LAST);
    const reservation = createSocket('udp4').bind(reservationOf(port), '127.0.0.1').unref();
    if (await listens(reservation)) {
      const probe = createServer().listen(port, '127.0.0.1');
      if (await listens(probe)) return once(probe.close(), 'close').then(() => port);
    }
    reservation.close();
  }
}
