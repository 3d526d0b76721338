import { expect, test } from 'vitest';
import { DECISION, startScene } from '../sw/scene.ts';

test('an update waits for consent and for the decision on its way, and reloads only its own tab', async () => {
  const { phone, gateway, ask, statusOf, stored } = await startScene();
  const otherTab = phone.page;
  const tab = await phone.open();
  await ask('Deploy?');
  const events: string[] = [];
  tab.on('load', () => events.push('reload'));
  otherTab.on('load', () => events.push('other tab reloaded'));

  gateway.intercept(/sw\.js$/, async (forward) => {
    const reply = await forward();
    return new Response(`${await reply.text()}\n// a newer build`, reply);
  });
  await tab.evaluate(async () => void (await (await navigator.serviceWorker.ready).update()));
  const update = tab.getByRole('button', { name: 'Update' });
  await update.waitFor();

  const release = gateway.holdReplies(DECISION);
  await phone.tap('Deploy?', 'Approve');
  await update.click();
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
  expect(await update.count()).toBe(0);

  await otherTab.getByRole('button', { name: 'Update' }).click();
  await expect.poll(() => events).toEqual(['reply', 'reload', 'other tab reloaded']);
});
