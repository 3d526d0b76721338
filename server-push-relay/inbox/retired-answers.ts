import type { Store } from '../store/store.ts';

/** An app from before answers had ids sends none. All its answers to one approval then share a key. */
export const answerKeyOf = (deviceId: string, approvalId: string, answerId = '') =>
  `${deviceId}/${approvalId}/${answerId}`;

export const isRetired = (store: Store, answerKey: string) =>
  store.get('SELECT 1 FROM spent_answers WHERE answerKey = ?', answerKey) !== undefined;

/** From here on, a copy of that answer cannot win. */
export function retireAnswer(store: Store, answerKey: string, approvalId: string) {
  store.run(
    'INSERT OR IGNORE INTO spent_answers (answerKey, approvalId) VALUES (?, ?)',
    answerKey,
    approvalId,
  );
}
