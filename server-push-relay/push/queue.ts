import type { Boxes } from '../boxes/boxes.ts';
import type { PairedDevice } from '../devices/devices.ts';
import type { Ledger } from '../inbox/ledger.ts';
import type { Store } from '../store/store.ts';
import { askNotice, type Notice } from './notice.ts';

export interface Due {
  notice: Notice;
  /** Records that it needs no more sending. */
  done(): void;
}

/** News that nobody has received for this long is no longer news. */
const NEWS_LIFE_MS = 3_600_000;

/**
 * What each device is still owed. For approvals that is the difference between two things on disk: what is pending,
 * and what the device has been sent. So nothing is lost between an ask and its push, and nothing stale is sent.
 */
export class PushQueue {
  readonly #store: Store;
  readonly #ledger: Ledger;
  readonly #boxes: Boxes;

  constructor(store: Store, ledger: Ledger, boxes: Boxes) {
    this.#store = store;
    this.#ledger = ledger;
    this.#boxes = boxes;
  }

  addNews(deviceId: string, notice: Notice, now: number) {
    const row = { deviceId, tag: notice.tag, notice: JSON.stringify(notice), expiresAt: now + NEWS_LIFE_MS };
    this.#store.put('push_news', 'deviceId, tag', row);
  }

  next(device: PairedDevice, now: number): Due | undefined {
    return this.#nextAsk(device) ?? this.#nextNews(device.id, now);
  }

  #nextAsk({ id: deviceId, role }: PairedDevice): Due | undefined {
    const sql = 'SELECT 1 FROM push_sent WHERE deviceId = ? AND approvalId = ? AND round = ?';
    const entry = this.#ledger.pending().find(({ id, round }) => !this.#store.get(sql, deviceId, id, round));
    if (!entry) return undefined;
    return {
      notice: askNotice(entry, this.#boxes.get(entry.boxId)?.name ?? entry.boxId, role),
      done: () =>
        this.#store.put('push_sent', 'deviceId, approvalId', {
          deviceId,
          approvalId: entry.id,
          round: entry.round,
        }),
    };
  }

  #nextNews(deviceId: string, now: number): Due | undefined {
    const sql =
      'SELECT notice FROM push_news WHERE deviceId = ? AND expiresAt > ? ORDER BY expiresAt LIMIT 1';
    const row = this.#store.get<{ notice: string }>(sql, deviceId, now);
    if (!row) return undefined;
    return {
      notice: JSON.parse(row.notice),
      done: () =>
        this.#store.run('DELETE FROM push_news WHERE deviceId = ? AND notice = ?', deviceId, row.notice),
    };
  }
}
