import { randomUUID } from 'node:crypto';
import { NodError } from '#protocol/errors.ts';
import type { OrderProblem, TerminalOrder, TerminalOrders } from '#protocol/terminal.ts';
import type { Clock } from '../../system/clock.ts';
import { Sleepers } from '../../system/sleepers.ts';
import { LEASE_MS } from './prompts.ts';

interface Given {
  key: string;
  sessionId: string;
  order: TerminalOrder;
  state: 'waiting' | 'taken' | 'done';
  problem?: OrderProblem;
}

export const OBEY_MS = 25_000;

/** Prompts and cancels for the sessions whose bridge is listening. Each is handed out once, or not at all. */
export class Orders {
  readonly #clock: Clock;
  readonly #sleepers: Sleepers;
  readonly #given = new Set<Given>();
  /** By session, the requests that are held or ended only just now. */
  readonly #listeners = new Map<string, number>();

  constructor(clock: Clock) {
    this.#clock = clock;
    this.#sleepers = new Sleepers(clock);
  }

  async give(sessionId: string, order: TerminalOrder) {
    if (!this.#listeners.has(sessionId))
      throw new NodError(
        'unsupported',
        'Nod cannot reach this session. It takes prompts and cancels only while it is open in Codex’s terminal UI.',
      );
    const given: Given = { key: randomUUID(), sessionId, order, state: 'waiting' };
    const is = (state: Given['state']) => given.state === state;
    this.#given.add(given);
    this.#sleepers.wakeAll();
    await this.#sleepers.until(() => !is('waiting'), LEASE_MS);
    await this.#sleepers.until(() => !is('taken'), OBEY_MS);
    this.#given.delete(given);
    if (is('waiting')) throw new NodError('unavailable', 'Codex is out of reach, so nothing was sent.');
    if (is('taken')) throw new NodError('unconfirmed', 'Codex did not confirm it. Check the session.');
    if (given.problem)
      throw new NodError(given.problem.mayHaveActed ? 'unconfirmed' : 'refused', given.problem.message);
  }

  async take(sessionId: string, ms: number, signal?: AbortSignal): Promise<TerminalOrders> {
    const next = () =>
      [...this.#given].find((given) => given.sessionId === sessionId && given.state === 'waiting');
    this.#count(sessionId, 1);
    await this.#sleepers.until(() => !!next(), ms, signal);
    this.#clock.after(LEASE_MS, () => this.#count(sessionId, -1));
    const given = signal?.aborted ? undefined : next();
    if (!given) return {};
    given.state = 'taken';
    this.#sleepers.wakeAll();
    return { next: { key: given.key, order: given.order } };
  }

  confirm(sessionId: string, key: string, problem?: OrderProblem) {
    for (const given of this.#given)
      if (given.key === key && given.sessionId === sessionId)
        Object.assign(given, { state: 'done', problem });
    this.#sleepers.wakeAll();
  }

  #count(sessionId: string, change: number) {
    const count = (this.#listeners.get(sessionId) ?? 0) + change;
    if (count > 0) this.#listeners.set(sessionId, count);
    else this.#listeners.delete(sessionId);
  }
}
