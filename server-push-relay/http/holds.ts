import { NodError } from '#protocol/errors.ts';

/** The requests that are being held open, by holder, so that they can be counted and ended. */
export class Holds {
  readonly #open = new Map<string, Set<AbortController>>();

  /** The signal aborts on release, which `left` also brings about. */
  open(holder: string, most: number, left?: AbortSignal): { signal: AbortSignal; release(): void } {
    const held = this.#open.get(holder) ?? new Set();
    if (held.size >= most)
      throw new NodError('limit', `${most} requests from this caller are already waiting.`);
    const controller = new AbortController();
    this.#open.set(holder, held.add(controller));
    const release = () => {
      // With no reason, each abort would build an exception and its stack.
      controller.abort('released');
      if (held.delete(controller) && held.size === 0) this.#open.delete(holder);
    };
    if (left?.aborted) release();
    left?.addEventListener('abort', release);
    return { signal: controller.signal, release };
  }

  end(holder: string) {
    for (const controller of this.#open.get(holder) ?? []) controller.abort();
  }

  endAll() {
    for (const holder of this.#open.keys()) this.end(holder);
  }
}
