import type { Clock } from '../../system/clock.ts';

const RETRY_MS = 1_000;

/** Nothing polls an agent, so each thing is told once. What a full disk refuses is kept, in order, and tried again. */
export class Outbox {
  readonly #clock: Clock;
  readonly #onChange: (error?: unknown) => void;
  readonly #waiting = new Map<unknown, () => void>();
  #cancelRetry: (() => void) | undefined;
  #isSending = false;
  #isClosed = false;

  /** `onChange` hears of each failure, and with no error of the recovery. */
  constructor(clock: Clock, onChange: (error?: unknown) => void) {
    this.#clock = clock;
    this.#onChange = onChange;
  }

  /** It replaces one with the same `key` that is still waiting. */
  send(report: () => void, key: unknown = report) {
    if (this.#isClosed) return;
    this.#waiting.delete(key);
    this.#waiting.set(key, report);
    if (!this.#isSending) this.#flush();
  }

  close() {
    this.#isClosed = true;
    this.#cancelRetry?.();
  }

  #flush() {
    const wasStuck = this.#cancelRetry !== undefined;
    this.#cancelRetry?.();
    this.#cancelRetry = undefined;
    this.#isSending = true;
    try {
      for (const [key, report] of this.#waiting) {
        report();
        if (this.#waiting.get(key) === report) this.#waiting.delete(key);
      }
      if (wasStuck) this.#onChange();
    } catch (error) {
      this.#cancelRetry = this.#clock.after(RETRY_MS, () => this.#flush());
      this.#onChange(error);
    } finally {
      this.#isSending = false;
    }
  }
}
