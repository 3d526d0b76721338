import type { ServerResponse } from 'node:http';
import { NodError } from '#protocol/errors.ts';
import { type Clock, repeat } from '../system/clock.ts';

/** The requests that are being held open, by holder, so that they can be counted and ended. */
export class Holds {
  readonly #open = new Map<string, Set<AbortController>>();

  open(holder: string, most: number): { signal: AbortSignal; release(): void } {
    const held = this.#open.get(holder) ?? new Set();
    if (held.size >= most)
      throw new NodError('limit', `${most} requests from this caller are already waiting.`);
    const controller = new AbortController();
    this.#open.set(holder, held.add(controller));
    return {
      signal: controller.signal,
      release: () => {
        controller.abort();
        if (held.delete(controller) && held.size === 0) this.#open.delete(holder);
      },
    };
  }

  end(holder: string) {
    for (const controller of this.#open.get(holder) ?? []) controller.abort();
  }

  endAll() {
    for (const holder of this.#open.keys()) this.end(holder);
  }
}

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
