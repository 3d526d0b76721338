import { EventEmitter } from 'node:events';
import { LEASE_MS } from '../boxes/terminal/prompts.ts';
import type { Entry } from '../inbox/entry.ts';
import type { Store } from '../store/store.ts';
import type { Clock } from '../system/clock.ts';

const SETTING = 'terminalWaitSeconds';
const DEFAULT_SECONDS = 15;
/** This long after a start, the terminals have said which prompts outlived the stop. */
const ROLL_CALL_MS = LEASE_MS + 1_000;

/** Holds back the push for what a terminal also shows, so that whoever sits at the keyboard can answer first. */
export class TerminalWait extends EventEmitter<{ change: [] }> {
  readonly #store: Store;
  readonly #startedAt: number;
  #seconds: number;

  constructor(store: Store, clock: Clock) {
    super();
    this.#store = store;
    this.#startedAt = clock.now();
    this.#seconds = store.setting<number>(SETTING) ?? DEFAULT_SECONDS;
  }

  get seconds() {
    return this.#seconds;
  }

  set(seconds: number) {
    this.#store.saveSetting(SETTING, seconds);
    this.#seconds = seconds;
    this.emit('change');
  }

  /** How much longer to hold what a terminal has shown `since`. A clock that was set back holds nothing. */
  msLeft(since: number, now: number) {
    if (this.#seconds === 0 || since > now) return 0;
    const knownAt = since < this.#startedAt ? this.#startedAt + ROLL_CALL_MS : 0;
    return Math.max(0, since + this.#seconds * 1_000 - now, knownAt - now);
  }

  /** Those of `pending` that may be pushed: the same list, if that is all of them. */
  released(pending: readonly Entry[], now: number) {
    const released = pending.filter((entry) => this.#holdOn(entry, now) === 0);
    return released.length === pending.length ? pending : released;
  }

  /** Infinity if none is held. */
  msToNextRelease(pending: readonly Entry[], now: number) {
    return pending.reduce((least, entry) => Math.min(least, this.#holdOn(entry, now) || Infinity), Infinity);
  }

  #holdOn({ alsoInTerminal, createdAt }: Entry, now: number) {
    return alsoInTerminal ? this.msLeft(createdAt, now) : 0;
  }
}
