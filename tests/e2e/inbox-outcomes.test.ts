import { once } from 'node:events';
import { expect, test } from 'vitest';
import { sizes } from '../support/screen-tour.ts';
import { DECISION, startScene } from '../sw/scene.ts';

test('an answer that did not count stays, with a badge, across reloads and until it is dismissed', async () => {
  const { phone, gateway, ask, answerOnLaptop, shows } = await startScene();
  const { page } = phone;
  const approval = await ask('Deploy?');
  gateway.intercept(DECISION, (forward) => answerOnLaptop(approval, 'allow').then(forward));
  await phone.tap('Deploy?', 'Deny');
  await shows('Your denial did not count.');

  await page.clock.install();
  await page.reload();
  await shows('Your denial did not count.');
  await page.clock.fastForward(60_000);
  expect(await page.getByText('All clear').count()).toBe(0);
  await phone.goTo('Settings');
  expect(await page.locator('.nav-count').textContent()).toBe('1');

  await phone.goTo('Inbox');
  await phone.tap('Your denial did not count.', 'Dismiss');
  await page.locator('.nav-count').waitFor({ state: 'detached' });
  await page.reload();
  await shows('All clear');
});

test('withdrawing an answer that may have arrived shows that it is working, and that it has not worked yet', async () => {
  const { phone, gateway, ask, shows } = await startScene();
  await ask('Deploy?');
  await ask('Migrate?');
  const nextCardTop = () => phone.card('Migrate?').evaluate((card) => card.offsetTop);
  const top = await nextCardTop();
  gateway.intercept(DECISION, () => Promise.reject());
  await phone.tap('Deploy?', 'Approve');
  await phone.card('Deploy?').and(phone.page.locator('[data-stage=unsure]')).waitFor();

  const hang = new AbortController();
  gateway.intercept(/^(?!GET|POST .*decision$)/, () =>
    once(hang.signal, 'abort').then(() => Promise.reject()),
  );
  await phone.tap('Deploy?', 'Withdraw');
  await shows('Withdrawing…');
  hang.abort();
  await shows('Not withdrawn yet');
  expect(await nextCardTop()).toBe(top);
});

test('a card and its row name who asks, as text that fits the screen', async () => {
  const { phone, gateway, ask } = await startScene({ viewport: sizes.small });
  const asker = { name: '<b>bot', host: 'build\u202e01', folder: `/srv/${'W'.repeat(400)}/shop` };
  gateway.editState((state) => ({ ...state, approvals: state.approvals.map((one) => ({ ...one, asker })) }));
  await phone.page.reload();
  await ask('Deploy?');

  const who = /<b>bot · shop · build⟨U\+202E⟩01/;
  await phone.card(who).locator('summary').click();
  expect(await phone.page.evaluate(() => document.documentElement.scrollWidth)).toBe(sizes.small.width);
  await phone.page.setViewportSize(sizes.laptop);
  await phone.page.getByRole('link', { name: who }).waitFor();
  await phone.page.locator('.facts').getByText(asker.folder).waitFor();
});
