import type { Ask, AskReport, Box } from '../boxes/box.ts';
import { digestOf, type Entry, newEntry, rewritten, settled } from './entry.ts';
import type { Ledger } from './ledger.ts';

/** The entry after reading `ask`, or undefined when nothing changes. */
function follow(
  known: Entry | undefined,
  boxId: string,
  ask: Ask,
  readAt: number,
  now: number,
): Entry | undefined {
  const { outcome } = ask;
  if (!known) return outcome ? settled(newEntry(boxId, ask), outcome, false, now) : newEntry(boxId, ask);
  // The courier looks at the box itself, and knows whether its own post is the cause of what it sees.
  if (known.status === 'sending') return undefined;
  if (known.status === 'pending') {
    if (outcome) return settled(known, outcome, false, now);
    return known.digest === digestOf(boxId, ask) ? undefined : rewritten(known, ask);
  }

  // The box is the final truth about an ending that was only inferred, unless this reading predates that ending.
  if (readAt <= (known.settledAt ?? 0)) return undefined;
  if (!outcome) {
    const expiresAt = known.expiresAt !== null && known.expiresAt > now ? known.expiresAt : ask.expiresAt;
    return { ...rewritten(known, ask, 'The box is still waiting for an answer.'), expiresAt };
  }
  const inferred = known.verdict === null && known.status !== outcome.status;
  return inferred ? settled(known, outcome, false, now) : undefined;
}

/** Brings the ledger in line with what boxes report. */
export class Reconciler {
  readonly #ledger: Ledger;
  /** A box can keep listing what has ended, which need not be looked up at every poll. */
  readonly #ended = new WeakMap<Box, Set<string>>();
  readonly #arrivedAt = new WeakMap<Entry, number>();

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  apply(box: Box, { asks, complete, readAt }: AskReport, now: number) {
    const endedBefore = this.#ended.get(box);
    const ended = new Set<string>();
    const listed = new Set<string>();
    const changes: Entry[] = [];

    for (const ask of asks) {
      if (listed.has(ask.remoteId)) continue;
      listed.add(ask.remoteId);
      if (ask.outcome && endedBefore?.has(ask.remoteId)) {
        ended.add(ask.remoteId);
        continue;
      }
      const known = this.#ledger.find(box.id, ask.remoteId);
      const next = follow(known, box.id, ask, readAt, now);
      if (next) changes.push(next);
      else if (ask.outcome && known?.settledAt && known.settledAt < readAt) ended.add(ask.remoteId);
    }
    for (const entry of complete ? this.#ledger.open(box.id) : []) {
      // One that arrived while this list was on its way is not in it yet.
      const isNewer = (this.#arrivedAt.get(entry) ?? 0) >= readAt;
      if (entry.status !== 'pending' || isNewer || listed.has(entry.remoteId)) continue;
      changes.push(settled(entry, box.explainGone(entry), false, now));
    }

    for (const entry of changes) this.#arrivedAt.set(entry, now);
    this.#ledger.save(...changes);
    if (complete) this.#ended.set(box, ended);
  }
}
