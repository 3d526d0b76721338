import { limits } from '#protocol/limits.ts';
import { isOpen } from '#protocol/outcome.ts';
import { mostDeserving, OWN_NOTIFICATIONS, sourceOf } from '#protocol/own-notifications.ts';
import { hasRole } from '#protocol/roles.ts';
import type { Boxes } from '../boxes/boxes.ts';
import type { PairedDevice } from '../devices/devices.ts';
import type { Entry } from '../inbox/entry.ts';
import type { Inbox } from '../inbox/inbox.ts';
import type { Store } from '../store/store.ts';
import { parseStored } from '../store/stored-json.ts';
import {
  type Audience,
  askNotice,
  outcomeNotice,
  reminderNotice,
  summaryEndNotice,
  summaryNotice,
} from './approval-notices.ts';
import type { Manners } from './channel.ts';
import { outagesTold } from './news.ts';
import { isLasting, type Notice, withoutDetails } from './notice.ts';
import { pressNotice, standaloneSummary, withOwnButtons } from './ntfy/notices.ts';
import type { Presses } from './ntfy/presses.ts';
import type { QuietTimes } from './quiet-times.ts';
import type { StuckSessions } from './stuck-sessions.ts';
import type { TerminalWait } from './terminal-wait.ts';
import { waitingNotice } from './waiting-notice.ts';

export interface Due {
  /** The same for as long as this very thing is owed. */
  key: string;
  isAsk?: true;
  notice(): Notice;
  /** Records that it needs no more sending. */
  done(): void;
}

/** A notification that is on a device. */
interface Shown {
  approvalId: string;
  round: number;
  sentAt: number;
  /** It was only counted in the summary after a pause, so there is no notification to replace. */
  isListed: number;
}

interface Parts {
  store: Store;
  inbox: Inbox;
  boxes: Boxes;
  terminalWait: TerminalWait;
  quietTimes: QuietTimes;
  stuck: StuckSessions;
  presses: Presses;
}

const SUMMARY = 'summary';
/** Among what a device was shown, this stands for a pause that it has had no summary of. */
const PAUSE = 'pause';
const REMINDER_MS = 3 * 60_000;
/** A reminder on the heels of the first push would only be noise. */
const REMINDER_GAP_MS = 60_000;
/** News that nobody has received for this long is no longer news. */
const NEWS_LIFE_MS = 3_600_000;
/** An outcome that its service keeps refusing is given up after as long as the service would have kept it. */
const OUTCOME_LIFE_MS = 86_400_000;
/** An answer that settles sooner was confirmed in the reply to the tap. */
const SEEN_IN_REPLY_MS = 3_000;

const sawOutcome = (deviceId: string, { answeredByDeviceId, reason, answeredAt, settledAt }: Entry) =>
  answeredByDeviceId === deviceId && !reason && (settledAt ?? 0) - (answeredAt ?? 0) < SEEN_IN_REPLY_MS;

function needsReminder({ expiresAt }: Entry, sentAt: number | undefined, now: number) {
  if (expiresAt === null || sentAt === undefined) return false;
  const remindAt = expiresAt - REMINDER_MS;
  return sentAt + REMINDER_GAP_MS <= remindAt && now >= remindAt && now < expiresAt;
}

/**
 * What each device is still owed. For approvals that is the difference between two things on disk: the inbox, and
 * what the device has been sent. So nothing is lost between an ask and its push, and nothing stale is sent.
 */
export class PushQueue {
  readonly #store: Store;
  readonly #inbox: Inbox;
  readonly #boxes: Boxes;
  readonly #wait: TerminalWait;
  readonly #quietTimes: QuietTimes;
  readonly #stuck: StuckSessions;
  readonly #presses: Presses;
  /** By the ledger's list, which stays the same until an approval changes, so that devices share the work. */
  readonly #deserving = new WeakMap<readonly Entry[], Entry[]>();

  constructor({ store, inbox, boxes, terminalWait, quietTimes, stuck, presses }: Parts) {
    this.#store = store;
    this.#inbox = inbox;
    this.#boxes = boxes;
    this.#wait = terminalWait;
    this.#quietTimes = quietTimes;
    this.#stuck = stuck;
    this.#presses = presses;
    stuck.on('over', (notice) => store.run('DELETE FROM push_news WHERE notice = ?', JSON.stringify(notice)));
  }

  addNews(deviceId: string, notice: Notice, now: number) {
    const expiresAt = now + (isLasting(notice) ? limits.moveCodeMs : NEWS_LIFE_MS);
    const row = { deviceId, tag: notice.tag, notice: JSON.stringify(notice), expiresAt };
    this.#store.put('push_news', 'deviceId, tag', row);
  }

  /** The pending approvals that have been sent to a device. */
  pendingOn(deviceId: string): string[] {
    return this.#store
      .all<Shown>('SELECT approvalId FROM push_sent WHERE deviceId = ?', deviceId)
      .map(({ approvalId }) => approvalId)
      .filter((id) => this.#inbox.ledger.getOpen(id)?.status === 'pending');
  }

  /** No approval has a round of 0, so its ask is owed while it is pending, and its outcome after that. */
  oweAgain(deviceId: string, approvalId: string) {
    this.#store.run(
      'UPDATE push_sent SET round = 0 WHERE deviceId = ? AND approvalId = ?',
      deviceId,
      approvalId,
    );
  }

  /** All that `device` is owed, the most pressing first. */
  owed(device: PairedDevice, manners: Manners, now: number): Due[] {
    // Whoever presses a button is looking, so the response goes first, and also during a pause.
    const responses = manners.standsAlone ? this.#responses(device, manners, now) : [];
    const owed = [...responses, ...this.#unprompted(device, manners, now)];
    if (!device.preferences.hideDetails) return owed;
    return owed.map((due) => ({ ...due, notice: () => this.#discreet(due.notice()) }));
  }

  /** Each stands in for the ask or outcome that it repeats, since a server counts messages. */
  #responses(device: PairedDevice, manners: Manners, now: number): Due[] {
    return this.#presses.unanswered(device.id, now).map(({ press, entry }) => ({
      key: `press ${press.id}`,
      notice: () => pressNotice(press, entry, this.#audience(device, manners, entry, now)),
      done: () => {
        this.#presses.answered(press);
        if (isOpen(entry)) this.#markShown(device.id, entry.id, entry.round, now);
        else this.#forget(device.id, entry.id);
      },
    }));
  }

  #unprompted(device: PairedDevice, manners: Manners, now: number): Due[] {
    const rows = this.#store.all<Shown>(
      'SELECT * FROM push_sent WHERE deviceId = ? ORDER BY sentAt',
      device.id,
    );
    const shown = new Map(rows.map((row) => [row.approvalId, row]));
    const pending = this.#wait.released(this.#inbox.ledger.pending(), now);
    if (this.#quietTimes.isQuiet(device.id, now)) {
      this.#passOver(device.id, shown, now);
      return [];
    }
    // With no app to answer in, each approval needs its own buttons.
    const listable = manners.standsAlone ? [] : pending;
    const afterPause = shown.has(PAUSE) && this.#afterPause(device, listable, shown, now);
    if (afterPause) return [afterPause];

    const asks = this.#asks(device, pending, shown, manners, now);
    const outcomes = rows.flatMap((row) => this.#outcome(device.id, row, manners, now));
    // Asks go first, so outcomes could pile up behind them. A worker clears what is stale at any push.
    if (manners.runsWorker)
      for (const due of outcomes.splice(0, outcomes.length - OWN_NOTIFICATIONS)) due.done();
    return [
      ...asks,
      ...this.#summary(device.id, pending, shown.get(SUMMARY), asks.length > 0, manners, now),
      ...outcomes,
      ...this.#news(device.id, now),
    ];
  }

  /** What is over by the end of a pause is never sent. */
  #passOver(deviceId: string, shown: Map<string, Shown>, now: number) {
    if (!shown.has(PAUSE)) this.#markShown(deviceId, PAUSE, 0, now);
    for (const due of this.#news(deviceId, now)) if (!isLasting(due.notice())) due.done();
    for (const id of shown.keys())
      if (id !== PAUSE && !this.#inbox.ledger.getOpen(id)) this.#forget(deviceId, id);
  }

  /** The one push that stands for everything that still waits. */
  #afterPause(device: PairedDevice, pending: readonly Entry[], shown: Map<string, Shown>, now: number) {
    const outages = device.role === 'owner' ? outagesTold(this.#store).map((id) => this.#boxName(id)) : [];
    const waiting = { approvals: pending, stuck: this.#stuck.notices(), outages };
    const notice = waitingNotice(waiting, device.preferences.hideDetails);
    const listed = pending.length > OWN_NOTIFICATIONS ? [...pending, { id: SUMMARY, round: 0 }] : pending;
    const done = () =>
      this.#store.relaxed(() => {
        for (const { id, round } of listed)
          this.#markShown(device.id, id, round, now, shown.get(id)?.isListed ?? 1);
        this.#forget(device.id, PAUSE);
      });
    return notice ? { key: PAUSE, notice: () => notice, done } : done();
  }

  #asks(
    device: PairedDevice,
    pending: readonly Entry[],
    shown: Map<string, Shown>,
    manners: Manners,
    now: number,
  ): Due[] {
    const deserving =
      this.#deserving.get(pending) ??
      mostDeserving(pending, ({ boxId, content }) => sourceOf(boxId, content));
    this.#deserving.set(pending, deserving);

    const sentAt = ({ id, round }: Entry) =>
      shown.get(id)?.round === round ? shown.get(id)?.sentAt : undefined;
    const due = (entry: Entry, kind: string, word: typeof askNotice): Due => ({
      key: `${kind} ${entry.id} ${entry.round}`,
      isAsk: true,
      notice: () => {
        const audience = this.#audience(device, manners, entry, now);
        const notice = word(entry, audience);
        return manners.standsAlone ? withOwnButtons(notice, entry, audience) : notice;
      },
      done: () => this.#markShown(device.id, entry.id, entry.round, now),
    });
    // Short of a flood they go in the order asked, which leaves the newest on top.
    const inOrder = pending.length > OWN_NOTIFICATIONS ? deserving : pending;
    return [
      ...inOrder.filter((entry) => sentAt(entry) === undefined).map((entry) => due(entry, 'ask', askNotice)),
      ...inOrder
        .filter((entry) => needsReminder(entry, sentAt(entry), now))
        .map((entry) => due(entry, 'reminder', reminderNotice)),
    ];
  }

  #summary(
    deviceId: string,
    pending: readonly Entry[],
    shown: Shown | undefined,
    owesAsks: boolean,
    manners: Manners,
    now: number,
  ): Due[] {
    if (pending.length > OWN_NOTIFICATIONS) {
      const done = () => this.#markShown(deviceId, SUMMARY, 0, now);
      const notice = manners.standsAlone ? standaloneSummary : summaryNotice;
      return shown ? [] : [{ key: SUMMARY, notice: () => notice, done }];
    }
    if (!shown) return [];
    const done = () => this.#forget(deviceId, SUMMARY);
    if (!manners.runsWorker && !shown.isListed)
      return owesAsks ? [] : [{ key: 'caught up', notice: () => summaryEndNotice, done }];
    done();
    return [];
  }

  #outcome(deviceId: string, { approvalId, isListed }: Shown, manners: Manners, now: number): Due[] {
    if (approvalId === SUMMARY || approvalId === PAUSE) return [];
    const entry = this.#inbox.ledger.get(approvalId);
    if (entry && isOpen(entry)) return [];
    const done = () => this.#forget(deviceId, approvalId);
    const isNews = entry && !isListed && now - (entry.settledAt ?? now) < OUTCOME_LIFE_MS;
    if (isNews && manners.replacesQuietly && !(manners.runsWorker && sawOutcome(deviceId, entry)))
      return [{ key: `outcome ${approvalId}`, notice: () => outcomeNotice(entry), done }];
    done();
    return [];
  }

  #news(deviceId: string, now: number): Due[] {
    const sql = 'SELECT notice FROM push_news WHERE deviceId = ? AND expiresAt > ? ORDER BY expiresAt';
    return this.#store.all<{ notice: string }>(sql, deviceId, now).map(({ notice }) => ({
      key: notice,
      notice: () => parseStored(notice),
      done: () =>
        this.#store.run('DELETE FROM push_news WHERE deviceId = ? AND notice = ?', deviceId, notice),
    }));
  }

  #audience({ role }: PairedDevice, { standsAlone }: Manners, entry: Entry, now: number): Audience {
    return {
      boxName: this.#boxName(entry.boxId),
      mayAnswer: hasRole(role, 'approver'),
      needsPasskey: this.#inbox.needsPasskey(entry),
      standsAlone,
      now,
    };
  }

  #discreet(notice: Notice) {
    return notice.boxId ? withoutDetails(notice, this.#boxName(notice.boxId)) : notice;
  }

  #boxName(boxId: string) {
    return this.#boxes.get(boxId)?.name ?? boxId;
  }

  #markShown(deviceId: string, approvalId: string, round: number, sentAt: number, isListed = 0) {
    this.#store.put('push_sent', 'deviceId, approvalId', { deviceId, approvalId, round, sentAt, isListed });
  }

  #forget(deviceId: string, approvalId: string) {
    this.#store.relaxed(() =>
      this.#store.run('DELETE FROM push_sent WHERE deviceId = ? AND approvalId = ?', deviceId, approvalId),
    );
  }
}
