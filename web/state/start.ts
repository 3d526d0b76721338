import { computed } from '@preact/signals';
import { onCacheChange } from '../../sw/client/changes.ts';
import { run, workerRegistration } from './bridge.ts';
import { device, readCache } from './cache.ts';
import { startClock } from './clock.ts';
import { watchForInstall } from './install.ts';
import { healSubscription } from './notifications.ts';
import { restartPolling } from './polling.ts';
import { watchForUpdates } from './update.ts';

function reconnect() {
  void restartPolling();
  if (!document.hidden && device.peek()) void healSubscription();
}

async function connect() {
  await readCache();
  void workerRegistration();
  computed(() => device.value?.id).subscribe(reconnect);

  document.addEventListener('visibilitychange', async () => {
    // A frozen page may have missed announcements.
    if (!document.hidden) await readCache();
    reconnect();
  });
  addEventListener('offline', restartPolling);
  addEventListener('online', () => {
    // A hidden page does not poll, and only Chromium has background sync. A failure leaves them queued.
    if (document.hidden) run('poll', 'now').catch(() => {});
    reconnect();
  });
}

/** Fills the signals from the cache, and only then involves the worker. */
export function start() {
  startClock(restartPolling);
  onCacheChange(readCache);
  watchForUpdates();
  watchForInstall();
  void connect();
}
