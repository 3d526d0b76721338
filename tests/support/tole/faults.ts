import { ConnectionDropped, type Json, type Reply, reply } from './wire.ts';

export type FaultKind =
  /** Never answered and never applied. The connection closes when the fault is lifted. */
  | 'hang'
  /** Closed with no reply; not applied. */
  | 'drop-before'
  /** Applied, but the reply is lost. */
  | 'drop-after'
  /** Applied and answered only once released, even if the client has gone by then. */
  | 'hold'
  /** A decision takes effect, then its audit record fails. */
  | 'audit-500'
  /** Answered so; not applied. */
  | { status: number; body?: Json };

type Fault = { match: RegExp; kind: FaultKind; times: number; lifted: Promise<void>; lift(): void };

export class Faults {
  #active = new Set<Fault>();

  /** Hits `times` requests, by default all. Returns a function that lifts it and releases a hold. */
  add(match: RegExp, kind: FaultKind, { times = Infinity } = {}) {
    let wake = () => {};
    const lifted = new Promise<void>((resolve) => {
      wake = resolve;
    });
    const lift = () => {
      this.#active.delete(fault);
      wake();
    };
    const fault = { match, kind, times, lifted, lift };
    this.#active.add(fault);
    return lift;
  }

  clear() {
    for (const fault of this.#active) fault.lift();
  }

  async around(line: string, apply: (auditFails: boolean) => Reply | Promise<Reply>) {
    const fault = [...this.#active].find((f) => f.times > 0 && line.search(f.match) >= 0);
    if (!fault) return apply(false);
    fault.times -= 1;
    const { kind } = fault;
    if (typeof kind === 'object') return reply(kind.status, kind.body ?? { error: 'fault' });
    if (kind === 'audit-500') return apply(true);
    if (kind === 'hold' || kind === 'hang') await fault.lifted;
    if (kind === 'hold') return apply(false);
    if (kind === 'drop-after') await apply(false);
    throw new ConnectionDropped();
  }
}
