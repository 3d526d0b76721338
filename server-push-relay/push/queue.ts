import type { Boxes } from '../boxes/boxes.ts';
import type { PairedDevice } from '../devices/devices.ts';
import type { Entry } from '../inbox/entry.ts';
import type { Inbox } from '../inbox/inbox.ts';
import { limits } from '../protocol/limits.ts';
import { isOpen } from '../protocol/outcome.ts';
import { hasRole } from '../protocol/roles.ts';
import type { Store } from '../store/store.ts';
import { parseStored } from '../store/stored-json.ts';
import {
  askNotice,
  outcomeNotice,
  reminderNotice,
  summaryEndNotice,
  summaryNotice,
} from './approval-notices.ts';
import type { Manners } from './channel.ts';
import { type Notice, withoutDetails } from './notice.ts';

export interface Due {
  notice: Notice;
  /** Records that it needs no more sending. */
  done(): void;
}

/** A notification that is on a device. For the summary, `round` is when the newest approval it covers was made. */
interface Shown {
  approvalId: string;
  round: number;
  sentAt: number;
}

const SUMMARY = 'summary';
const SUMMARY_GAP_MS = 60_000;
const REMINDER_MS = 3 * 60_000;
/** A reminder on the heels of the first push would only be noise. */
const REMINDER_GAP_MS = 60_000;
/** News that nobody has received for this long is no longer news. */
const NEWS_LIFE_MS = 3_600_000;
/** An answer that settles sooner was confirmed in the reply to the tap. */
const SEEN_IN_REPLY_MS = 3_000;

const sawOutcome = (deviceId: string, { answeredByDeviceId, reason, answeredAt, settledAt }: Entry) =>
  answeredByDeviceId === deviceId && !reason && (settledAt ?? 0) - (answeredAt ?? 0) < SEEN_IN_REPLY_MS;

/**
 * What each device is still owed. For approvals that is the difference between two things on disk: the inbox, and
 * what the device has been sent. So nothing is lost between an ask and its push, and nothing stale is sent.
 */
export class PushQueue {
  readonly #store: Store;
  readonly #inbox: Inbox;
  readonly #boxes: Boxes;

  constructor(store: Store, inbox: Inbox, boxes: Boxes) {
    this.#store = store;
    this.#inbox = inbox;
    this.#boxes = boxes;
  }

  addNews(deviceId: string, notice: Notice, now: number) {
    const row = { deviceId, tag: notice.tag, notice: JSON.stringify(notice), expiresAt: now + NEWS_LIFE_MS };
    this.#store.put('push_news', 'deviceId, tag', row);
  }

  /** The most pressing thing that `device` is owed. */
  next(device: PairedDevice, manners: Manners, now: number): Due | undefined {
    const shown = this.#store.all<Shown>('SELECT * FROM push_sent WHERE deviceId = ?', device.id);
    const due =
      this.#ask(device, shown, now) ??
      this.#summary(device.id, shown, manners, now) ??
      this.#outcome(device.id, shown, manners) ??
      this.#news(device.id, now);
    if (!due?.notice.boxId || !device.preferences.hideDetails) return due;
    return { ...due, notice: withoutDetails(due.notice, this.#boxName(due.notice.boxId)) };
  }

  #ask(device: PairedDevice, shown: Shown[], now: number): Due | undefined {
    const owed = this.#inbox.ledger
      .pending()
      .slice(0, limits.ownPushes)
      .map((entry) => {
        const sent = shown.find(({ approvalId, round }) => approvalId === entry.id && round === entry.round);
        const remindAt = (entry.expiresAt ?? Number.POSITIVE_INFINITY) - REMINDER_MS;
        const remind =
          sent !== undefined &&
          sent.sentAt + REMINDER_GAP_MS <= remindAt &&
          now >= remindAt &&
          now < remindAt + REMINDER_MS;
        return { entry, sent, remind };
      });
    const { entry, remind } = owed.find(({ sent }) => !sent) ?? owed.find(({ remind }) => remind) ?? {};
    if (!entry) return undefined;
    const audience = {
      boxName: this.#boxName(entry.boxId),
      mayAnswer: hasRole(device.role, 'approver'),
      needsPasskey: this.#inbox.needsPasskey(entry),
    };
    return {
      notice: (remind ? reminderNotice : askNotice)(entry, audience),
      done: () => this.#markShown(device.id, entry.id, entry.round, now),
    };
  }

  #summary(deviceId: string, shown: Shown[], manners: Manners, now: number): Due | undefined {
    const pending = this.#inbox.ledger.pending();
    const sent = shown.find(({ approvalId }) => approvalId === SUMMARY);
    if (pending.length <= limits.ownPushes) {
      if (!sent) return undefined;
      const done = () => this.#forget(deviceId, SUMMARY);
      return manners.runsWorker ? void done() : { notice: summaryEndNotice, done };
    }
    // It sounds again for later arrivals, or five forgotten questions would silence every new one.
    const newest = (pending.at(-1) as Entry).createdAt;
    if (sent && (newest <= sent.round || now - sent.sentAt < SUMMARY_GAP_MS)) return undefined;
    return { notice: summaryNotice, done: () => this.#markShown(deviceId, SUMMARY, newest, now) };
  }

  #outcome(deviceId: string, shown: Shown[], manners: Manners): Due | undefined {
    for (const { approvalId } of shown) {
      const entry = this.#inbox.ledger.get(approvalId);
      if (approvalId === SUMMARY || (entry && isOpen(entry))) continue;
      const done = () => this.#forget(deviceId, approvalId);
      if (entry && manners.replacesQuietly && !(manners.runsWorker && sawOutcome(deviceId, entry))) {
        return { notice: outcomeNotice(entry), done };
      }
      done();
    }
    return undefined;
  }

  #news(deviceId: string, now: number): Due | undefined {
    const sql =
      'SELECT notice FROM push_news WHERE deviceId = ? AND expiresAt > ? ORDER BY expiresAt LIMIT 1';
    const row = this.#store.get<{ notice: string }>(sql, deviceId, now);
    const done = () =>
      this.#store.run('DELETE FROM push_news WHERE deviceId = ? AND notice = ?', deviceId, row?.notice);
    return row && { notice: parseStored(row.notice), done };
  }

  #boxName(boxId: string) {
    return this.#boxes.get(boxId)?.name ?? boxId;
  }

  #markShown(deviceId: string, approvalId: string, round: number, sentAt: number) {
    this.#store.put('push_sent', 'deviceId, approvalId', { deviceId, approvalId, round, sentAt });
  }

  #forget(deviceId: string, approvalId: string) {
    this.#store.relaxed(() =>
      this.#store.run('DELETE FROM push_sent WHERE deviceId = ? AND approvalId = ?', deviceId, approvalId),
    );
  }
}
