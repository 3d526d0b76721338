import { backoff, type Clock } from '../../system/clock.ts';
import { Sleepers } from '../../system/sleepers.ts';
import { TokenRefused } from './client.ts';

export const IDLE_POLL_MS = 1_000;
const BUSY_POLL_MS = 150;
// Just after an allow, `busy` may not have turned true yet.
const EAGER_MS = 2_000;

interface Polled {
  /** True while a session is busy. */
  poll(): Promise<boolean>;
  /** `failures` counts those in a row. */
  failed(error: unknown, failures: number): void;
}

/** Decides when tole is read next: soon while it works, and later each time that it fails. */
export class Poller {
  readonly #clock: Clock;
  readonly #sleepers: Sleepers;
  #eagerUntil = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
    this.#sleepers = new Sleepers(clock);
  }

  watchClosely() {
    this.#eagerUntil = this.#clock.now() + EAGER_MS;
    this.#sleepers.wakeAll();
  }

  async run({ poll, failed }: Polled, signal: AbortSignal) {
    for (let failures = 0; !signal.aborted; ) {
      let pause: number;
      try {
        const isBusy = await poll();
        failures = 0;
        pause = isBusy || this.#clock.now() < this.#eagerUntil ? BUSY_POLL_MS : IDLE_POLL_MS;
      } catch (error) {
        if (signal.aborted) return;
        failed(error, ++failures);
        // After a refused token, a poll only re-reads the token file until it is time to try again.
        pause = error instanceof TokenRefused ? IDLE_POLL_MS : backoff(failures, 250, 5_000);
      }
      await this.#sleepers.sleep(pause, signal);
    }
  }
}
