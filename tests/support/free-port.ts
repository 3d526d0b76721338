import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';

// Below the ports that the system hands out, so no other socket takes one while its server starts or restarts.
// Each of vitest's workers has a band of its own.
const BAND = 400;
const first = 20_000 + (Number(process.env.VITEST_POOL_ID ?? 0) % 30) * BAND;
let taken = randomInt(BAND);

/** For a server that must know its address before it starts, or that comes back on the same one. */
export async function freePort(): Promise<number> {
  for (let tries = 0; tries < BAND; tries++) {
    const port = first + (taken++ % BAND);
    const probe = createServer().listen(port, '127.0.0.1');
    if (!(await once(probe, 'listening').catch(() => false))) continue;
    await once(probe.close(), 'close');
    return port;
  }
  throw new Error(`No port from ${first} to ${first + BAND - 1} is free.`);
}
