import { setTimeout as pause } from 'node:timers/promises';
import { openInbox } from '../support/browser.ts';
import { median, ms } from '../support/figures.ts';
import { startBenchRelay } from '../support/relay.ts';

const LAUNCHES = 11;
const PENDING = 5;
const LIMIT_MS = 300;
/** For the browser to finish closing one tab and opening the next. */
const REST_MS = 500;

/** Runs in the page. A task queued from a frame's callback runs once that frame is painted. */
function noteFirstCard() {
  globalThis.drawnAt = new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      if (!document.querySelector('article')) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
    });
    observer.observe(document, { childList: true, subtree: true });
  });
}

export async function measure() {
  const relay = await startBenchRelay();
  for (let asked = 0; asked < PENDING; asked++) await relay.ask(`Deploy build ${asked}?`);
  const { context, page: first } = await openInbox(relay);
  await first.close();
  await relay.stop();
  await context.addInitScript(noteFirstCard);

  const samples: number[] = [];
  for (let launch = 0; launch < LAUNCHES; launch++) {
    const page = await context.newPage();
    const devTools = await context.newCDPSession(page);
    await devTools.send('ServiceWorker.enable');
    await devTools.send('ServiceWorker.stopAllWorkers');
    await devTools.send('ServiceWorker.disable');
    await pause(REST_MS);
    await devTools.send('Emulation.setCPUThrottlingRate', { rate: 4 });
    await page.goto(`${relay.url}/`);
    samples.push(await page.evaluate(() => globalThis.drawnAt));
    await page.close();
  }
  await context.close();
  return [
    {
      measure: 'Offline launch → inbox drawn, CPU slowed 4×',
      value: `median ${ms(median(samples))}, slowest ${ms(Math.max(...samples))}, n=${LAUNCHES}`,
      target: `median ≤ ${LIMIT_MS} ms`,
      holds: median(samples) <= LIMIT_MS,
    },
  ];
}
