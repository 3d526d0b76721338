import { waitsFor } from '#protocol/approvers.ts';
import { sessionKey } from '#protocol/keys.ts';
import { mostDeserving, OWN_NOTIFICATIONS, sourceOf } from '#protocol/own-notifications.ts';
import { pairingProblem } from '../client/account.ts';
import { getCursor, relayTime } from '../client/cursor.ts';
import { type Cursor, read } from '../client/database.ts';
import { answerNotice, IN_PROGRESS, unpairedNotice } from './answer-notices.ts';
import { inPlaceOfAsk, needsNoAnswer } from './late.ts';
import {
  isOverdue,
  type Notice,
  noticeOf,
  offersApprove,
  readNoticeData,
  restored,
  withoutApprove,
} from './notice.ts';
import { showBadge, showNotice } from './show.ts';
import { displayed, takeTurns, wasReplaced } from './tray.ts';

/** Firefox looks for a push's notification some seconds after the event. */
const OUTCOME_STAYS_MS = 10_000;

/** Android shows about 25 notifications of an app and drops the next, which could be an ask. */
const SCRIPT_NOTICES_SHOWN = 4;

const delivering = new Set<Notice>();

/** Keeps a push's notification up until its event ends, when browsers check that it showed something. */
export async function whileDelivering(notice: Notice, work: () => Promise<void>) {
  delivering.add(notice);
  await work().finally(() => delivering.delete(notice));
}

interface Known {
  signedOut: boolean;
  pending: number;
  cursor: Cursor;
}

function hasServedItsPurpose({ data }: Notice, { pending, cursor }: Known) {
  const { type, sentAt = 0 } = data;
  // One that came with no approval pending, or tells of what was held back, is about more than the cache can judge.
  if (type === 'waiting')
    return !!data.pending && !data.heldBack && pending === 0 && (cursor.syncedAt ?? 0) > sentAt;
  if (type === 'summary') return pending <= OWN_NOTIFICATIONS && (cursor.syncedAt ?? 0) > sentAt;
  if (type !== 'outcome') return false;
  const anotherIsShowing = [...delivering].some(({ data }) => data.type !== 'outcome');
  return anotherIsShowing || relayTime(cursor) - sentAt > OUTCOME_STAYS_MS;
}

const isJustPushed = (notice: Notice) => [...delivering].some(({ tag = '' }) => tag === notice.tag);

/** A note that failed can be sent again, as past a budget. */
async function noteHasArrived({ data: { type, id, sentAt = 0 } }: Notice, { cursor }: Known) {
  if (type !== 'note' || !id || (cursor.syncedAt ?? 0) <= sentAt) return false;
  const approval = await read((tx) => tx.objectStore('approvals').get(id));
  return approval !== undefined && !approval.noteProblem;
}

/** Its route names its session. */
async function hasMovedOn({ data: { type, route = '', sentAt = 0 } }: Notice, { cursor }: Known) {
  if (type !== 'stuck' || (cursor.syncedAt ?? 0) <= sentAt) return false;
  const [, , boxId = '', id = ''] = route.split('/');
  const session = await read((tx) =>
    tx.objectStore('sessions').get(sessionKey(boxId, decodeURIComponent(id))),
  );
  return !session?.stuck;
}

/** What should be on screen in place of `notice`: itself, another, or nothing. */
async function revised(notice: Notice & { tag: string }, known: Known): Promise<Notice | null> {
  const { type, id, sentAt } = notice.data;
  const justPushed = isJustPushed(notice);
  if (!justPushed && (known.signedOut || hasServedItsPurpose(notice, known))) return null;
  if (!justPushed && ((await noteHasArrived(notice, known)) || (await hasMovedOn(notice, known))))
    return null;
  if (!id || (type !== 'ask' && type !== IN_PROGRESS)) return notice;
  const problem = await pairingProblem();
  if (problem) return unpairedNotice(notice, problem);

  if (type === 'ask' && !(await needsNoAnswer(id, sentAt))) {
    if (!isOverdue(notice, relayTime(known.cursor))) return notice.data.withheld ? restored(notice) : notice;
    return offersApprove(notice) ? withoutApprove(notice) : notice;
  }
  if (type === 'ask') return justPushed ? inPlaceOfAsk(id, notice) : null;
  const current = await answerNotice(id, notice.tag);
  if (!current) return justPushed ? notice : null;
  return current.title === notice.title && current.data.type === type ? notice : current;
}

/** The asks that make room for newer ones. The relay's summary stands for them. */
async function surplusOf(asks: Notice[]): Promise<Notice[]> {
  if (asks.length <= OWN_NOTIFICATIONS) return [];
  const cached = await read((tx) =>
    Promise.all(asks.map(({ data: { id = '' } }) => tx.objectStore('approvals').get(id))),
  );
  const oldestFirst = asks
    .map((ask, index) => {
      const approval = cached[index];
      const source = approval ? sourceOf(approval.boxId, approval) : '';
      return { ask, source, askedAt: approval?.createdAt ?? ask.data.sentAt ?? 0 };
    })
    .sort((a, b) => a.askedAt - b.askedAt);
  const kept = mostDeserving(oldestFirst, ({ source }) => source).map(({ ask }) => ask);
  return asks.filter((ask) => !kept.includes(ask) && !isJustPushed(ask));
}

async function reflectIn(notifications: Notification[], known: Known) {
  const revisions = await Promise.all(
    notifications.map(async (shown) => {
      const notice = noticeOf(shown);
      return { shown, notice, next: await revised(notice, known) };
    }),
  );
  const ofType = (type: string) => revisions.flatMap(({ next }) => (next?.data.type === type ? next : []));
  const newestFirst = ofType('notice').sort((a, b) => (b.data.sentAt ?? 0) - (a.data.sentAt ?? 0));
  const oldScriptNotices = newestFirst.slice(SCRIPT_NOTICES_SHOWN).filter((notice) => !isJustPushed(notice));
  const surplus = [...(await surplusOf(ofType('ask'))), ...oldScriptNotices];
  await Promise.all(
    revisions.map(({ shown, notice, next }) => {
      if (wasReplaced(shown)) return undefined;
      if (!next || surplus.includes(next)) return shown.close();
      return next === notice ? undefined : showNotice(next);
    }),
  );
}

async function reflect() {
  const notifications = await displayed();
  const [signedOut, unanswered, cursor, account] = await read((tx) =>
    Promise.all([
      tx.objectStore('signedOut').count(),
      tx.objectStore('approvals').index('status').getAll('pending'),
      getCursor(tx),
      tx.objectStore('account').get('current'),
    ]),
  );
  const pending = unanswered.filter((approval) => waitsFor(approval, account?.device)).length;
  // While the relay is out of reach, the count that came with a push is the better one.
  const pushIsNewer = notifications.some(
    ({ data }) => (readNoticeData(data).sentAt ?? 0) > (cursor.syncedAt ?? 0),
  );
  if (signedOut > 0 || !pushIsNewer) await showBadge(pending);
  await reflectIn(notifications, { signedOut: signedOut > 0, pending, cursor });
}

const inTurn = takeTurns();

/** Makes the badge and the notifications on screen agree with the cache. */
export const reflectCache = () => inTurn(reflect);
