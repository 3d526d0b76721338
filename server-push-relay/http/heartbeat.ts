import type { ServerResponse } from 'node:http';
import { type Clock, repeat } from '../system/clock.ts';

/** Proxies cut a reply that stays silent: Cloudflare after 100 s, nginx after 60, some after 30. */
const BEAT_MS = 25_000;

/**
 * Until `held` aborts, begins a 200 and keeps it alive with spaces, which JSON allows before a value. Once
 * `response.headersSent`, the caller has to end the response itself.
 */
export function keepTalking(response: ServerResponse, clock: Clock, held: AbortSignal) {
  const stop = repeat(clock, BEAT_MS, () => {
    if (!response.headersSent)
      response.writeHead(200, {
        'Content-Type': 'application/json',
        // A proxy that compresses or buffers would keep the spaces from the next one.
        'Cache-Control': 'no-store, no-transform',
        'X-Accel-Buffering': 'no',
      });
    response.write(' ');
  });
  held.addEventListener('abort', stop);
}
