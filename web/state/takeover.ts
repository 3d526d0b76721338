import { run, TAKEOVER_LOCK, TAKEOVER_MS, workerRegistration } from './bridge.ts';

/** Time for an idle worker to be stopped. */
const ROUND_MS = 500;

const pauseUntilTakeover = () =>
  new Promise((resolve) => {
    setTimeout(resolve, ROUND_MS);
    navigator.serviceWorker.addEventListener('controllerchange', resolve, { once: true });
  });

/**
 * In Chromium a fetch, push or message that comes while the old worker stops starts it again, and the browser then
 * forgets the takeover for five minutes. A second `skipWaiting` does not remind it, but loading a page or a worker in
 * the scope does. The old worker serves that load, so waiting for it keeps a slow one from being swamped.
 */
async function remindBrowser() {
  const reminder = new Worker('reminder.js');
  await new Promise((resolve) => {
    reminder.onmessage = reminder.onerror = resolve;
    setTimeout(resolve, TAKEOVER_MS);
  });
  reminder.terminate();
}

/**
 * Asks the browser to put the waiting worker in charge, which it does once the old one is idle and stopped. It keeps
 * asking for a few seconds, while `isWanted`, and no tab sends the old worker a command meanwhile.
 */
export const takeOver = (isWanted: () => boolean) =>
  navigator.locks.request(TAKEOVER_LOCK, async () => {
    const waiting = (await workerRegistration())?.waiting;
    if (!waiting) return;
    const deadline = performance.now() + TAKEOVER_MS;
    const goesOn = () => waiting.state === 'installed' && isWanted() && performance.now() < deadline;
    await run('retire').catch(() => {});
    waiting.postMessage({ type: 'SKIP_WAITING' });
    await pauseUntilTakeover();
    while (goesOn()) {
      await remindBrowser();
      if (goesOn()) await pauseUntilTakeover();
    }
  });
