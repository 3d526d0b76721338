import type { Store } from '../store/store.ts';

/** A device's answers to one approval that have no id share a key. */
export const answerKeyOf = (deviceId: string, approvalId: string, answerId = '') =>
  `${deviceId}/${approvalId}/${answerId}`;

export function isRetired(store: Store, answerKey: string, tappedAt: number) {
  const sql =
    'SELECT 1 FROM spent_answers WHERE answerKey = ? AND (tappedBefore IS NULL OR ? < tappedBefore)';
  return store.get(sql, answerKey, tappedAt) !== undefined;
}

/** From here on, a copy of that answer cannot win. A shared key takes `tappedBefore`, so that later answers still can. */
export function retireAnswer(store: Store, answerKey: string, approvalId: string, tappedBefore?: number) {
  store.put('spent_answers', 'answerKey', { answerKey, approvalId, tappedBefore: tappedBefore ?? null });
}
