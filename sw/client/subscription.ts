import type { Me } from '#protocol/device.ts';
import { ClientError } from './errors.ts';

function decodeKey(base64url: string) {
  return Uint8Array.from(atob(base64url.replaceAll('-', '+').replaceAll('_', '/')), (char) =>
    char.charCodeAt(0),
  );
}

/** A subscription the relay can use: a new one if the old is missing, retired, or tied to another VAPID key. */
export async function ensureSubscription(pushManager: PushManager, { vapidPublicKey, device }: Me) {
  const applicationServerKey = decodeKey(vapidPublicKey);
  const current = await pushManager.getSubscription();
  if (current) {
    const key = new Uint8Array(current.options.applicationServerKey ?? new ArrayBuffer(0));
    if (key.join() === applicationServerKey.join() && device.push?.active !== false) return current.toJSON();
    await current.unsubscribe();
  }
  try {
    return (await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey })).toJSON();
  } catch {
    throw new ClientError(
      'push_service',
      'This browser could not subscribe with its push service. Check that push messaging is on in its settings, and that this is not a private window.',
    );
  }
}

/** True if a subscription was ended. Only a worker has a registration: a page without one never subscribed. */
export async function dropSubscription() {
  const { registration } = globalThis as { registration?: ServiceWorkerRegistration };
  try {
    return (await (await registration?.pushManager.getSubscription())?.unsubscribe()) ?? false;
  } catch {
    return false;
  }
}
