import { computed, effect, signal } from '@preact/signals';
import { decisionsInFlight } from './actions.ts';
import { activateWaitingWorker, newerWorker, workerRegistration } from './bridge.ts';
import { outbox } from './cache.ts';

export const updateReady = computed(() => newerWorker.value !== null);

const accepted = signal(false);
const deciding = computed(
  () => decisionsInFlight.value > 0 || outbox.value.some(({ state }) => state === 'sending'),
);

/** Switches this tab to the new build once no decision is on its way. Other tabs keep their own prompt. */
export function applyUpdate() {
  accepted.value = updateReady.value;
}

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
