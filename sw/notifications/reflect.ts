import { isOpen } from '../../server-push-relay/protocol/outcome.ts';
import { getCursor } from '../client/cursor.ts';
import { read } from '../client/database.ts';
import { answerNotice, IN_PROGRESS } from './answer.ts';
import { type Notice, readNoticeData } from './notice.ts';
import { showBadge, showNotice } from './show.ts';

declare const self: ServiceWorkerGlobalScope;

const delivering = new Set<Notice>();

/** Keeps a push's notification up until its event ends, when browsers check that it showed something. */
export async function whileDelivering(notice: Notice, work: () => Promise<void>) {
  delivering.add(notice);
  await work().finally(() => delivering.delete(notice));
}

async function needsNoAnswer(id: string, sentAt: number | undefined) {
  const [approval, { syncedAt }] = await read((tx) =>
    Promise.all([tx.objectStore('approvals').get(id), getCursor(tx)]),
  );
  if (approval && !isOpen(approval)) return true;
  // A push can be ahead of the cache, which then knows nothing against it.
  const cacheIsNewer = syncedAt !== null && sentAt !== undefined && syncedAt > sentAt;
  return cacheIsNewer && approval?.status !== 'pending';
}

async function reflectIn(shown: Notification, signedOut: boolean) {
  const { type, id, sentAt } = readNoticeData(shown.data);
  const justPushed = [...delivering].some(({ tag = '' }) => tag === shown.tag);
  if (signedOut && !justPushed) return shown.close();
  if (!id) return;

  const settled = type === 'ask' && (await needsNoAnswer(id, sentAt));
  if (settled && !justPushed) return shown.close();
  if (!settled && type !== IN_PROGRESS) return;
  const current = await answerNotice(id, shown.tag);
  if (current && current.title !== shown.title) await showNotice(current);
  else if (!current && !justPushed) shown.close();
}

/** Makes the badge and the notifications on screen agree with the cache. */
export async function reflectCache() {
  const [signedOut, pending, { syncedAt }] = await read((tx) =>
    Promise.all([
      tx.objectStore('signedOut').count(),
      tx.objectStore('approvals').index('status').count('pending'),
      getCursor(tx),
    ]),
  );
  const notifications = await self.registration.getNotifications();
  // While the relay is out of reach, the count that came with a push is the better one.
  const pushIsNewer = notifications.some(({ data }) => (readNoticeData(data).sentAt ?? 0) > (syncedAt ?? 0));
  if (signedOut > 0 || !pushIsNewer) await showBadge(pending);
  await Promise.all(notifications.map((shown) => reflectIn(shown, signedOut > 0)));
}
