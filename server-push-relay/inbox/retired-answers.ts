import { nameKey } from '#protocol/names.ts';
import type { Store } from '../store/store.ts';

/** A device's answers to one approval that have no id share a key. */
export const answerKeyOf = (deviceId: string, approvalId: string, answerId = '') =>
  `${deviceId}/${approvalId}/${answerId}`;

/** Shared by the allows of all of a person's devices, where allows are counted. */
export const personKeyOf = (person: string | null | undefined, approvalId: string) =>
  answerKeyOf(`person ${nameKey(person ?? '')}`, approvalId);

export function isRetired(store: Store, answerKey: string, tappedAt: number) {
  const sql =
    'SELECT 1 FROM spent_answers WHERE answerKey = ? AND (tappedBefore IS NULL OR ? < tappedBefore)';
  return store.get(sql, answerKey, tappedAt) !== undefined;
}

/** From here on, a copy of that answer cannot win. A shared key takes `tappedBefore`, so that later answers still can. */
export function retireAnswer(store: Store, answerKey: string, approvalId: string, tappedBefore?: number) {
  store.put('spent_answers', 'answerKey', { answerKey, approvalId, tappedBefore: tappedBefore ?? null });
}
