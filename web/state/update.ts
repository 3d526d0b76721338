import { computed, effect } from '@preact/signals';
import { scoped } from '../../sw/client/scope.ts';
import { decisionsInFlight } from './actions.ts';
import { newerWorker, workerRegistration } from './bridge.ts';
import { connection, outbox } from './cache.ts';
import { inUse, reloadWouldLoseWork, watchUse } from './rest.ts';
import { takeOver } from './takeover.ts';

const LOOK_MS = 250;
/** A worker that would not go gets time to finish its work, and the inbox to catch up. */
const RETRY_MS = 5000;

/** Shared by the tabs that are in use. A takeover would delete the files that they have yet to load. */
const IN_USE_LOCK = scoped('in-use');

export const updateReady = computed(() => newerWorker.value !== null);

const deciding = computed(
  () => decisionsInFlight.value > 0 || outbox.value.some(({ state }) => state === 'sending'),
);
const busy = computed(() => inUse.value || deciding.value);

let wasAskedFor = false;

/** Does not wait for the person to rest, only for a decision that is on its way. */
export function applyUpdate() {
  wasAskedFor = true;
}

const mayReload = () => (wasAskedFor ? !deciding.peek() : !busy.peek() && !reloadWouldLoseWork());

const noTabInUse = () => navigator.locks.request(IN_USE_LOCK, { ifAvailable: true }, (lock) => !!lock);

async function updateAtRest() {
  let retryAt = 0;
  while (!(newerWorker.peek() === 'active' && mayReload())) {
    const isDue = newerWorker.peek() === 'waiting' && performance.now() >= retryAt && mayReload();
    if (isDue && (wasAskedFor || (await noTabInUse()))) {
      await takeOver(mayReload);
      retryAt = mayReload() ? performance.now() + RETRY_MS : 0;
    } else await new Promise((resolve) => setTimeout(resolve, LOOK_MS));
  }
  location.reload();
}

function holdInUseLock() {
  let release = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  void navigator.locks.request(IN_USE_LOCK, { mode: 'shared' }, () => released);
  return release;
}

/** Switches to a newer build at launch, or once the page is hidden or left alone. */
export async function watchForUpdates() {
  watchUse();
  const registration = await workerRegistration();
  if (!registration) return;
  effect(() => (busy.value ? holdInUseLock() : undefined));
  updateReady.subscribe((isReady) => isReady && updateAtRest());

  // An installed app can stay open for weeks with no navigation to make the browser check.
  const check = () => void registration.update().catch(() => {});
  document.addEventListener('visibilitychange', () => document.hidden || check());
  // A relay gets a newer app by a restart.
  let wasOffline = false;
  connection.subscribe(({ status }) => {
    if (wasOffline && status === 'online') check();
    wasOffline = status === 'offline';
  });
}
