import { expect, test } from 'vitest';
import { DECISION, partsLoaded, startScene } from '../sw/scene.ts';

const updateButton = (tab) => tab.getByRole('button', { name: 'Update' });

async function offerUpdate(gateway, tab, otherTab) {
  gateway.intercept(/sw\.js$/, async (forward) => {
    const reply = await forward();
    return new Response(`${await reply.text()}\n// a newer build`, reply);
  });
  await tab.evaluate(async () => void (await (await navigator.serviceWorker.ready).update()));
  for (const page of [tab, otherTab]) {
    await updateButton(page).waitFor();
    await partsLoaded(page);
  }
}

test('an update waits for consent and for the decision on its way, and reloads only its own tab', async () => {
  const { phone, gateway, ask, statusOf, stored } = await startScene();
  const otherTab = phone.page;
  const tab = await phone.open();
  await ask('Deploy?');
  const events: string[] = [];
  tab.on('load', () => events.push('reload'));
  otherTab.on('load', () => events.push('other tab reloaded'));

  await offerUpdate(gateway, tab, otherTab);

  const release = gateway.holdReplies(DECISION);
  await phone.tap('Deploy?', 'Approve');
  await updateButton(tab).click();
  await expect.poll(() => statusOf('Deploy?')).toBe('approved');
  // A later question on screen shows that this page outlived the click and still polls.
  await ask('Tag?');
  await phone.card('Tag?').waitFor();
  events.push('reply');
  release();

  await expect.poll(() => events).toEqual(['reply', 'reload']);
  await phone.card('Tag?').waitFor();
  expect(await tab.evaluate(async () => (await navigator.serviceWorker.ready).waiting)).toBeNull();
  expect(await stored()).toMatchObject({ account: [{ token: phone.token }], outbox: [] });
  expect(await updateButton(tab).count()).toBe(0);

  await updateButton(otherTab).click();
  await expect.poll(() => events).toEqual(['reply', 'reload', 'other tab reloaded']);
});

test('an update takes over while another tab keeps the old worker busy, and that tab goes on working', async () => {
  const { phone, gateway, ask, statusOf } = await startScene();
  const busyTab = phone.page;
  const tab = await phone.open();
  await offerUpdate(gateway, tab, busyTab);

  // Each event makes the tab poll afresh. They last only from the click to the takeover, or a slow worker would drown.
  await busyTab.evaluate(() => {
    globalThis.cue = new BroadcastChannel('click');
    globalThis.cue.onmessage = () => {
      const nagging = setInterval(() => dispatchEvent(new Event('offline')), 10);
      navigator.serviceWorker.oncontrollerchange = () => clearInterval(nagging);
    };
  });
  await tab.evaluate(() => addEventListener('click', () => new BroadcastChannel('click').postMessage('')));
  await Promise.all([tab.waitForEvent('load'), updateButton(tab).click()]);

  await ask('Deploy?');
  await busyTab.getByRole('button', { name: 'Approve' }).click();
  await expect.poll(() => statusOf('Deploy?')).toBe('approved');
});
