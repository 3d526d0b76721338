import type { Clock } from './clock.ts';

const MOST_KEYS = 10_000;

/** A token bucket per key: `burst` at once, refilled at `perSecond`. */
export class RateLimit {
  readonly #buckets = new Map<string, { tokens: number; at: number }>();
  readonly #burst: number;
  readonly #perSecond: number;
  readonly #clock: Clock;

  constructor(burst: number, perSecond: number, clock: Clock) {
    this.#burst = burst;
    this.#perSecond = perSecond;
    this.#clock = clock;
  }

  isSpent(key: string): boolean {
    return this.#tokens(key) < 1;
  }

  /** False when there was nothing left to take. */
  take(key: string): boolean {
    const tokens = this.#tokens(key);
    if (tokens < 1) return false;
    this.#buckets.delete(key);
    this.#buckets.set(key, { tokens: tokens - 1, at: this.#clock.now() });
    if (this.#buckets.size > MOST_KEYS) this.#buckets.delete(this.#buckets.keys().next().value as string);
    return true;
  }

  #tokens(key: string): number {
    const bucket = this.#buckets.get(key);
    if (!bucket) return this.#burst;
    const refill = (Math.max(0, this.#clock.now() - bucket.at) / 1000) * this.#perSecond;
    return Math.min(this.#burst, bucket.tokens + refill);
  }
}
