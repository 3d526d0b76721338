import { computed, effect, signal } from '@preact/signals';
import { decisionsInFlight } from './actions.ts';
import { newerWorker, run, TAKEOVER_LOCK, workerRegistration } from './bridge.ts';
import { outbox } from './cache.ts';

/** A takeover takes a fraction of a second. One that does not must not keep an answer waiting. */
const TAKEOVER_MS = 5000;

export const updateReady = computed(() => newerWorker.value !== null);

const accepted = signal(false);
const deciding = computed(
  () => decisionsInFlight.value > 0 || outbox.value.some(({ state }) => state === 'sending'),
);

/** Switches this tab to the new build once no decision is on its way. Other tabs keep their own prompt. */
export function applyUpdate() {
  accepted.value = updateReady.value;
}

/**
 * The browser stops the old worker once it has nothing to do. In Chromium a message that arrives while it stops starts
 * it again, and the new one then waits five minutes. So no tab sends any until the new one is in charge.
 */
const activateWaitingWorker = () =>
  navigator.locks.request(TAKEOVER_LOCK, async () => {
    const waiting = (await workerRegistration())?.waiting;
    if (!waiting) return;
    await new Promise((resolve) => {
      setTimeout(resolve, TAKEOVER_MS);
      navigator.serviceWorker.addEventListener('controllerchange', resolve, { once: true });
      const skipWaiting = () => waiting.postMessage({ type: 'SKIP_WAITING' });
      run('retire').then(skipWaiting, skipWaiting);
    });
  });

export function watchForUpdates() {
  effect(() => {
    if (!accepted.value || deciding.value) return;
    if (newerWorker.value === 'active') location.reload();
    else void activateWaitingWorker();
  });
  // An installed app can stay open for weeks with no navigation to make the browser check.
  document.addEventListener('visibilitychange', async () => {
    if (!document.hidden) await (await workerRegistration())?.update().catch(() => {});
  });
}
