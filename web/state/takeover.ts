import { run, TAKEOVER_LOCK, TAKEOVER_MS, workerRegistration } from './bridge.ts';

/** Time for an idle worker to be stopped. */
const ROUND_MS = 500;

/**
 * Asks the browser to put the waiting worker in charge, which it does once the old one is idle and stopped. In Chromium
 * a fetch, push or message that comes during the stop starts the old one again, and the browser then forgets the request
 * for five minutes. A second `skipWaiting` does not remind it, but loading any page or worker in the scope does.
 */
async function askOnce(waiting: ServiceWorker, isRepeat: boolean) {
  await run('retire').catch(() => {});
  waiting.postMessage({ type: 'SKIP_WAITING' });
  const reminder = isRepeat ? new Worker('reminder.js') : undefined;
  await new Promise((resolve) => {
    setTimeout(resolve, ROUND_MS);
    navigator.serviceWorker.addEventListener('controllerchange', resolve, { once: true });
  });
  reminder?.terminate();
}

/** Tries for a few seconds, while `isWanted`. No tab sends the old worker a command meanwhile. */
export const takeOver = (isWanted: () => boolean) =>
  navigator.locks.request(TAKEOVER_LOCK, async () => {
    const waiting = (await workerRegistration())?.waiting;
    const deadline = performance.now() + TAKEOVER_MS;
    for (let round = 0; waiting?.state === 'installed' && isWanted() && performance.now() < deadline; round++)
      await askOnce(waiting, round > 0);
  });
