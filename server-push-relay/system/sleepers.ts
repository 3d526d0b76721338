import type { Clock } from './clock.ts';

/** Lets tasks sleep until something happens, a time passes or their caller leaves. */
export class Sleepers {
  readonly #clock: Clock;
  readonly #waking = new Set<() => void>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  wakeAll() {
    for (const wake of [...this.#waking]) wake();
  }

  /** Resolves at the next `wakeAll`, after `ms`, or on abort. */
  sleep(ms: number, signal?: AbortSignal): Promise<void> {
    return this.#wait(ms, () => true, signal);
  }

  /** Resolves once `done` holds, which is checked now and at each `wakeAll`; or after `ms`, or on abort. */
  async until(done: () => boolean, ms: number, signal?: AbortSignal): Promise<void> {
    if (ms > 0 && !done()) await this.#wait(ms, done, signal);
  }

  #wait(ms: number, done: () => boolean, signal?: AbortSignal): Promise<void> {
    if (signal?.aborted) return Promise.resolve();
    return new Promise((resolve) => {
      const finish = () => {
        cancel();
        this.#waking.delete(wake);
        signal?.removeEventListener('abort', finish);
        resolve();
      };
      const wake = () => done() && finish();
      const cancel = this.#clock.after(ms, finish);
      this.#waking.add(wake);
      signal?.addEventListener('abort', finish);
    });
  }
}

/** Resolves after `ms` on this clock, or on abort. */
export const sleepOn = (clock: Clock, ms: number, signal?: AbortSignal) =>
  new Sleepers(clock).sleep(ms, signal);
