import { setTimeout as pause } from 'node:timers/promises';
import { noteFirstCard, openInbox } from '../support/browser.ts';
import { installLeastApp } from '../support/least-app.ts';
import { startBenchRelay } from '../support/relay.ts';
import { compared, inTurns } from '../support/turns.ts';

const LAUNCHES = 15;
const PENDING = 5;
/** For the browser to finish closing one tab and opening the next. */
const REST_MS = 500;

export async function measure() {
  const relay = await startBenchRelay();
  for (let asked = 0; asked < PENDING; asked++) await relay.ask(`Deploy build ${asked}?`);
  const { context, page: first } = await openInbox(relay);
  const leastUrl = await installLeastApp(context);
  await first.close();
  await relay.stop();
  await context.addInitScript(noteFirstCard);

  const launch = (url: string) => async () => {
    const page = await context.newPage();
    const devTools = await context.newCDPSession(page);
    await devTools.send('ServiceWorker.enable');
    await devTools.send('ServiceWorker.stopAllWorkers');
    await devTools.send('ServiceWorker.disable');
    await pause(REST_MS);
    await devTools.send('Emulation.setCPUThrottlingRate', { rate: 4 });
    await page.goto(`${url}/`);
    const drawnAt = await page.evaluate(() => globalThis.drawnAt);
    await page.close();
    return drawnAt;
  };
  const [nod, least] = await inTurns(LAUNCHES, launch(relay.url), launch(leastUrl));
  await context.close();
  const against = 'a cached page that reads one record and shows it';
  return compared('Offline launch → inbox drawn, CPU slowed 4×', nod, against, least, 1.5, 'median');
}
