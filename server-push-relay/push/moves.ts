import type { Pairing } from '../devices/pairing.ts';
import type { Store } from '../store/store.ts';
import type { Notifier } from './notifier.ts';

/**
 * Notes that a tunnel now leads to `appUrl`, and tells each device that was left behind at an earlier tunnel's address.
 * One that came by another road, such as localhost or the user's own proxy, still has it.
 */
export function announceMove(appUrl: string, store: Store, pairing: Pairing, notifier: Notifier) {
  const known = store.setting<string[]>('tunnelUrls') ?? [];
  const last = known.at(-1);
  if (last === appUrl) return;
  const { subscriptions } = notifier;
  const stranded = subscriptions.activeDeviceIds().flatMap((id) => {
    const subscription = subscriptions.get(id);
    const at = subscription?.appUrl ?? last;
    // An ntfy topic has nothing to pair, and a code there could be read by others.
    return subscription?.channel === 'webpush' && at && at !== appUrl && known.includes(at) ? { id, at } : [];
  });
  for (const device of stranded) {
    const route = `#/pair/${pairing.issueMove(device.id)}`;
    const body = `It is now at ${appUrl} and this app cannot reach it. Tap to pair there.`;
    notifier.announce(
      {
        title: 'Nod has a new address',
        body,
        tag: 'moved',
        appUrl,
        route,
        boxId: null,
        data: { type: 'moved' },
      },
      ({ id }) => id === device.id,
    );
  }
  store.saveSetting('tunnelUrls', [...new Set(stranded.map(({ at }) => at)), appUrl]);
}
