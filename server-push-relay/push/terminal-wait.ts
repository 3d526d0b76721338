import { EventEmitter } from 'node:events';
import { LEASE_MS } from '../boxes/terminal/prompts.ts';
import type { Entry } from '../inbox/entry.ts';
import type { Ledger } from '../inbox/ledger.ts';
import type { Store } from '../store/store.ts';
import type { Clock } from '../system/clock.ts';

const SETTING = 'terminalWaitSeconds';
const DEFAULT_SECONDS = 15;
/** This long after a start, the terminals have said which prompts outlived the stop. */
const ROLL_CALL_MS = LEASE_MS + 1_000;

const isAtKeyboard = ({ status, alsoInTerminal }: Entry) => status === 'pending' && alsoInTerminal;

/**
 * Holds back the push for what a terminal also shows, so that whoever sits at the keyboard can answer first.
 * `change` says that the wait has a new length, or that one has run out.
 */
export class TerminalWait extends EventEmitter<{ change: [] }> {
  readonly #store: Store;
  readonly #ledger: Ledger;
  readonly #clock: Clock;
  readonly #startedAt: number;
  /** Since when a terminal has shown each, by approval id. */
  readonly #shownSince = new Map<string, number>();
  #seconds: number;
  #cancelTimer: (() => void) | undefined;

  constructor(store: Store, ledger: Ledger, clock: Clock) {
    super();
    this.#store = store;
    this.#ledger = ledger;
    this.#clock = clock;
    this.#startedAt = clock.now();
    this.#seconds = store.setting<number>(SETTING) ?? DEFAULT_SECONDS;
    for (const { id, createdAt } of ledger.pending().filter(isAtKeyboard))
      this.#shownSince.set(id, createdAt);
    ledger.on('change', (entry) => {
      this.#shownSince.delete(entry.id);
      if (!isAtKeyboard(entry)) return;
      this.#shownSince.set(entry.id, entry.createdAt);
      this.start();
    });
  }

  get seconds() {
    return this.#seconds;
  }

  set(seconds: number) {
    this.#store.saveSetting(SETTING, seconds);
    this.#seconds = seconds;
    this.#announce();
  }

  start() {
    this.stop();
    const waits = [...this.#held(this.#clock.now()).values()];
    if (waits.length > 0) this.#cancelTimer = this.#clock.after(Math.min(...waits), () => this.#announce());
  }

  stop() {
    this.#cancelTimer?.();
  }

  /** How much longer to hold what a terminal has shown `since`. A clock that was set back holds nothing. */
  msLeft(since: number, now: number) {
    if (this.#seconds === 0 || since > now) return 0;
    const knownAt = since < this.#startedAt ? this.#startedAt + ROLL_CALL_MS : 0;
    return Math.max(0, since + this.#seconds * 1_000 - now, knownAt - now);
  }

  /** The pending approvals that may be pushed: the ledger's own list, if that is all of them. */
  released(now: number): readonly Entry[] {
    const [pending, held] = [this.#ledger.pending(), this.#held(now)];
    return held.size === 0 ? pending : pending.filter(({ id }) => !held.has(id));
  }

  /** How much longer each is held, by approval id. */
  #held(now: number) {
    const waits = [...this.#shownSince].map(([id, since]) => [id, this.msLeft(since, now)] as const);
    return new Map(waits.filter(([, ms]) => ms > 0));
  }

  #announce() {
    this.start();
    this.emit('change');
  }
}
