import type { QuestionAnswer, Verdict } from '../protocol/answer.ts';
import type { Store } from '../store/store.ts';
import { parseStored } from '../store/stored-json.ts';
import { newToken, sha256 } from '../system/secrets.ts';

/** What a button's token is good for: one answer, on one asking of one approval, for as long as its channel lasts. */
export interface Button {
  deviceId: string;
  approvalId: string;
  round: number;
  digest: string;
  verdict: Verdict;
  answers?: QuestionAnswer[];
}

type Row = Omit<Button, 'answers'> & { answers: string | null };

export class Buttons {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  issue({ answers, ...button }: Button): string {
    const token = newToken('btn');
    this.#store.relaxed(() =>
      this.#store.put('buttons', 'tokenHash', {
        tokenHash: sha256(token),
        ...button,
        answers: answers ? JSON.stringify(answers) : null,
      }),
    );
    return token;
  }

  find(token: string): Button | undefined {
    const row = this.#store.get<Row>('SELECT * FROM buttons WHERE tokenHash = ?', sha256(token));
    return row && { ...row, answers: row.answers ? parseStored<QuestionAnswer[]>(row.answers) : undefined };
  }
}
