export type Opening = 'released' | 'cancelled';

/** Where `wait` turns are held. */
export class Gate {
  #held = new Map<unknown, (opening: Opening) => void>();
  #releasedEarly = false;

  get size() {
    return this.#held.size;
  }

  wait(key: unknown): Promise<Opening> {
    if (!this.#releasedEarly) return new Promise((resolve) => this.#held.set(key, resolve));
    this.#releasedEarly = false;
    return Promise.resolve('released');
  }

  /** With nothing held yet, the next turn passes: a test cannot see when its prompt gets here. */
  releaseAll() {
    this.#releasedEarly = this.#held.size === 0;
    this.openAll('released');
  }

  openAll(opening: Opening) {
    for (const key of [...this.#held.keys()]) this.open(key, opening);
  }

  open(key: unknown, opening: Opening) {
    this.#held.get(key)?.(opening);
    this.#held.delete(key);
  }
}
