import type { Clock } from './clock.ts';

/** Lets tasks sleep until something happens, a time passes or their caller leaves. */
export class Bell {
  readonly #clock: Clock;
  readonly #sleepers = new Set<() => void>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  ring() {
    for (const wake of [...this.#sleepers]) wake();
  }

  /** Resolves at the next ring, after `ms`, or on abort. */
  sleep(ms: number, signal?: AbortSignal): Promise<void> {
    return this.#wait(ms, () => true, signal);
  }

  /** Resolves once `done` holds, which is checked now and at each ring; or after `ms`, or on abort. */
  async until(done: () => boolean, ms: number, signal?: AbortSignal): Promise<void> {
    if (ms > 0 && !done()) await this.#wait(ms, done, signal);
  }

  #wait(ms: number, done: () => boolean, signal?: AbortSignal): Promise<void> {
    if (signal?.aborted) return Promise.resolve();
    return new Promise((resolve) => {
      const finish = () => {
        cancel();
        this.#sleepers.delete(wake);
        signal?.removeEventListener('abort', finish);
        resolve();
      };
      const wake = () => done() && finish();
      const cancel = this.#clock.after(ms, finish);
      this.#sleepers.add(wake);
      signal?.addEventListener('abort', finish);
    });
  }
}
