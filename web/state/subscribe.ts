import type { Signal } from '@preact/signals';
import { ClientError } from '../../sw/client/errors.ts';
import { ensureSubscription } from '../../sw/client/subscription.ts';
import { callRelay } from './actions.ts';
import { run, workerRegistration } from './bridge.ts';

/** Tells the relay where to push. Whether that works or not, `lost` says if the browser has no subscription. */
export async function subscribe(lost: Signal<boolean>) {
  const pushManager = (await workerRegistration())?.pushManager;
  if (!pushManager) {
    throw new ClientError('no_worker', 'This browser refused the service worker that notifications need.');
  }
  // Subscribing fails until the worker is active.
  await navigator.serviceWorker.ready;
  try {
    await run('registerPush', await ensureSubscription(pushManager, await callRelay('GET', 'api/me')));
  } finally {
    lost.value = (await pushManager.getSubscription()) === null;
  }
}
