import type { ChangeTotals } from '#protocol/changes.ts';
import { limits } from '#protocol/limits.ts';
import type { Clock } from '../../system/clock.ts';
import type { TurnReport } from '../session-log.ts';

/** Holds each turn's end while its session's changes are counted. Anything that follows it lets it go first. */
export class HeldEnds {
  /** Undefined when there is nothing to count. It never rejects. */
  count: (sessionId: string) => Promise<ChangeTotals | undefined> | undefined = () => undefined;
  readonly #clock: Clock;
  readonly #send: (report: TurnReport) => void;
  readonly #held = new Map<string, (changed?: ChangeTotals) => void>();

  constructor(clock: Clock, send: (report: TurnReport) => void) {
    this.#clock = clock;
    this.#send = send;
  }

  pass(report: TurnReport) {
    const { sessionId } = report;
    // A copy of the box's own record is of the turn that has ended.
    if (!('copied' in report)) this.release(sessionId);
    const counting = 'end' in report && this.count(sessionId);
    if (counting) void counting.then(this.hold(report));
    else this.#send(report);
  }

  /** Gives what lets this one go, with its totals. */
  hold({ sessionId, end }: Extract<TurnReport, { end: unknown }>) {
    const release = (changed?: ChangeTotals) => {
      if (this.#held.get(sessionId) !== release) return;
      this.#held.delete(sessionId);
      cancel();
      this.#send({ sessionId, end: { ...end, changed } });
    };
    const cancel = this.#clock.after(limits.totalsMs, () => release());
    this.#held.set(sessionId, release);
    return release;
  }

  isHeld(sessionId: string) {
    return this.#held.has(sessionId);
  }

  release(sessionId: string, changed?: ChangeTotals) {
    this.#held.get(sessionId)?.(changed);
  }

  releaseAll() {
    this.count = () => undefined;
    for (const release of this.#held.values()) release();
  }
}
