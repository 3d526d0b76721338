import { expect, test } from 'vitest';
import { startBadLink } from '../support/bad-link.ts';
import { openInbox } from '../support/inbox.ts';
import { openPhone } from '../support/phone.ts';
import { startRelay } from '../support/relay-process.ts';
import { sizes } from '../support/screen-tour.ts';
import { DECISION, startScene } from '../sw/scene.ts';

test('a link that hangs is named after a launch and after a tap, is waited for, and moves no card', async () => {
  const relay = await startRelay();
  const link = await startBadLink(relay.url);
  const phone = await openPhone(relay, { url: link.url, viewport: sizes.small });
  const { page } = phone;
  const asking = relay.nod('ask', 'Deploy?');
  relay.nod('ask', 'Tag?');
  await page.getByText('2 waiting').waitFor();
  await page.evaluate(() => navigator.serviceWorker.ready);
  const state = page.locator('.link-state');
  const places = () =>
    page.locator('article').evaluateAll((all) => all.map((card) => [card.offsetTop, card.offsetHeight]));
  const before = await places();

  link.hang();
  await page.reload();
  await state.getByText('No reply yet').waitFor();
  expect(await state.innerText()).toMatch(/Last updated .*asleep.*Retry/s);
  expect(await places()).toEqual(before);
  const [box, card] = await Promise.all([state.boundingBox(), page.locator('article').first().boundingBox()]);
  expect(box.y + box.height).toBeLessThanOrEqual(card.y);

  link.refuse();
  await state.getByText('Offline').waitFor();
  expect(await places()).toEqual(before);
  link.restore();
  await state.waitFor({ state: 'detached' });
  expect(await places()).toEqual(before);

  link.hang();
  await phone.tap('Deploy?', 'Approve');
  await state.getByText('No reply yet').waitFor();
  link.restore();
  expect((await asking).code).toBe(0);
  await state.waitFor({ state: 'detached' });
});

test('going offline moves no card that needs a passkey, or that fills a session’s screen', async () => {
  const { page, phone, relay, armed } = await openInbox(1, { viewport: { width: 320, height: 490 } });
  await relay.nod('passkey', 'policy', 'all');
  await phone.card('with passkey').waitFor();
  const [{ boxId, sessionId }] = (await phone.api('GET', '/api/state')).body.approvals;
  await page.evaluate((route) => location.assign(route), `#/sessions/${boxId}/${sessionId}`);
  await page.locator('.session-cards article').waitFor();
  await page.locator('.transcript').waitFor();
  await armed();
  const place = () => page.locator('article').boundingBox();
  const before = await place();

  await relay.stop();
  await page.locator('.link-state').getByText('Offline').waitFor();
  await phone.card('when online').waitFor();
  expect(await place()).toEqual(before);
});

test('an answer that a proxy finds too large did not count, and one that it gave up on may have arrived', async () => {
  const { phone, gateway, ask, statusOf, stored } = await startScene();
  await ask('Deploy?');
  const raise = gateway.intercept(DECISION, () => new Response('<h1>Too large</h1>', { status: 413 }));
  await phone.tap('Deploy?', 'Approve');
  await phone
    .card('Deploy?')
    .getByText(/did not count.*refuses a request this large/)
    .waitFor();
  expect([(await stored()).outbox, await statusOf('Deploy?')]).toEqual([[], 'pending']);

  raise();
  const mend = gateway.intercept(DECISION, () => new Response('<h1>Time-out</h1>', { status: 504 }));
  await phone.tap('Deploy?', 'Deny');
  await expect.poll(stored).toMatchObject({ outbox: [{ mayHaveArrived: true }] });
  mend();
  await expect.poll(() => statusOf('Deploy?')).toBe('denied');
});
