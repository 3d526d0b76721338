import { NodError } from '#protocol/errors.ts';
import type { Store } from '../store/store.ts';
import { parseStored } from '../store/stored-json.ts';
import type { Clock } from '../system/clock.ts';
import { sha256 } from '../system/secrets.ts';

/** Makes a retried request harmless: it gets the first one's result, and its work is never begun again. */
export class Once {
  readonly #store: Store;
  readonly #clock: Clock;
  readonly #underWay = new Map<string, Promise<unknown>>();

  constructor(store: Store, clock: Clock) {
    this.#store = store;
    this.#clock = clock;
  }

  /** `intent` is what was asked for: the same id with another intent is a mistake, not a retry. */
  async run<Result>(id: string, intent: unknown, work: () => Promise<Result>): Promise<Result> {
    const intentHash = sha256(JSON.stringify(intent));
    const earlier = this.#store.get<{ intentHash: string; result: string | null }>(
      'SELECT * FROM requests WHERE id = ?',
      id,
    );
    if (earlier) {
      if (earlier.intentHash !== intentHash)
        throw new NodError('conflict', 'That request id was used for something else.');
      if (earlier.result !== null) return parseStored(earlier.result);
      const underWay = this.#underWay.get(id);
      if (underWay) return underWay as Promise<Result>;
      throw new NodError(
        'unconfirmed',
        'This may already have reached the box, so it was not sent again. Check the session.',
      );
    }

    this.#store.put('requests', 'id', { id, intentHash, at: this.#clock.now() });
    const done = work().then(
      (result) => {
        this.#store.run('UPDATE requests SET result = ? WHERE id = ?', JSON.stringify(result), id);
        return result;
      },
      (error) => {
        const nothingHappened = error instanceof NodError && error.code !== 'unconfirmed';
        if (nothingHappened) this.#store.run('DELETE FROM requests WHERE id = ?', id);
        throw error;
      },
    );
    this.#underWay.set(id, done);
    return done.finally(() => this.#underWay.delete(id));
  }
}
