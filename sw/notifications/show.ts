import { appUrl } from '../client/scope.ts';
import type { Notice } from './notice.ts';
import { routeTo } from './open.ts';

declare const self: ServiceWorkerGlobalScope;

export async function showNotice({ title, body, tag, silent, data }: Notice) {
  const buttons = self.Notification?.maxActions ?? 0;
  // On iOS, which has no buttons either, a tag does not replace.
  if (buttons === 0 && tag) {
    for (const old of await self.registration.getNotifications({ tag }).catch(() => [])) old.close();
  }
  await self.registration.showNotification(title, {
    body,
    tag,
    silent,
    data,
    icon: new URL('icons/icon-192.png', appUrl).href,
    badge: new URL('icons/badge-96.png', appUrl).href,
    // Safari requires `navigate` of a notification that replaces a declarative one.
    ...(buttons === 0
      ? { navigate: new URL(routeTo(data), appUrl).href }
      : { actions: data.actions?.slice(0, buttons), requireInteraction: data.type === 'ask' }),
  });
}

/** Best effort: many browsers have no badge, and some refuse it to an app that is not installed. */
export async function showBadge(count: number) {
  await self.navigator.setAppBadge?.(count).catch(() => {});
}
