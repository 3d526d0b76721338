import { limits } from '#protocol/limits.ts';
import type { Store } from '../store/store.ts';
import { parseStored } from '../store/stored-json.ts';
import { type Due, isLasting, type Notice } from './notice.ts';

/** News that nobody has received for this long is no longer news. */
const NEWS_LIFE_MS = 3_600_000;

/** What is not an approval, kept until each device has been sent it. A newer notice with the same tag takes its place. */
export class UnsentNews {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  add(deviceIds: string[], notice: Notice, now: number) {
    const expiresAt = now + (isLasting(notice) ? limits.moveCodeMs : NEWS_LIFE_MS);
    const row = { tag: notice.tag, notice: JSON.stringify(notice), expiresAt };
    this.#store.transaction(() => {
      for (const deviceId of deviceIds) this.#store.put('push_news', 'deviceId, tag', { deviceId, ...row });
    });
  }

  takeBack(notice: Notice) {
    this.#store.run('DELETE FROM push_news WHERE notice = ?', JSON.stringify(notice));
  }

  owedTo(deviceId: string, now: number): Due[] {
    const sql = 'SELECT notice FROM push_news WHERE deviceId = ? AND expiresAt > ? ORDER BY expiresAt';
    return this.#store.all<{ notice: string }>(sql, deviceId, now).map(({ notice }) => ({
      key: notice,
      notice: () => parseStored(notice),
      done: () =>
        this.#store.run('DELETE FROM push_news WHERE deviceId = ? AND notice = ?', deviceId, notice),
    }));
  }
}
