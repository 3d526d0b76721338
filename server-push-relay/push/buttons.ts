import type { Verdict } from '../protocol/answer.ts';
import type { Store } from '../store/store.ts';
import { newToken, sha256 } from '../system/secrets.ts';

/** What a button's token is good for: one verdict, on one asking of one approval, for as long as its channel lasts. */
export interface Button {
  deviceId: string;
  approvalId: string;
  round: number;
  digest: string;
  verdict: Verdict;
}

export class Buttons {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  issue(button: Button): string {
    const token = newToken('btn');
    this.#store.relaxed(() =>
      this.#store.put('buttons', 'tokenHash', { tokenHash: sha256(token), ...button }),
    );
    return token;
  }

  find(token: string): Button | undefined {
    return this.#store.get('SELECT * FROM buttons WHERE tokenHash = ?', sha256(token));
  }
}
