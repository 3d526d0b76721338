import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { openInbox } from '../support/inbox.ts';
import { sizes } from '../support/screen-tour.ts';

const LONG_NAME = 'The phone that lives in the second drawer of the front desk';

/** Where each card or row starts and ends on the page. */
const places = (page: Page, selector = 'article') =>
  page.locator(selector).evaluateAll((all) => all.map((one) => [one.offsetTop, one.offsetHeight]));

test('ten cards at 1.4 s each all take their tap, and clear once the person stops', async () => {
  const { page, phone, answers, pass } = await openInbox(10, { touch: true, name: LONG_NAME });
  const cdp = await page.context().newCDPSession(page);
  const before = await places(page);
  const buttons = await page
    .getByRole('button', { name: 'Approve' })
    .evaluateAll((all) => all.map((button) => button.getBoundingClientRect().toJSON()));

  for (const [index, { x, y }] of buttons.entries()) {
    const scrolled = await page.evaluate((top) => {
      scrollTo(0, top);
      return scrollY;
    }, y - 400);
    await cdp.send('Input.dispatchTouchEvent', {
      type: 'touchStart',
      touchPoints: [{ x: x + 40, y: y + 25 - scrolled }],
    });
    await cdp.send('Input.dispatchTouchEvent', { type: 'touchEnd', touchPoints: [] });
    await phone.card('Approved by').nth(index).waitFor();
    expect(await places(page)).toEqual(before);
    await pass(1400);
  }
  expect(answers()).toEqual(buttons.map((_, index) => `allow job-${index + 1}`));
  await pass(4000);
  await page.getByText('All clear').waitFor();
});

test.each([
  { size: 'small', items: 'article' },
  { size: 'laptop', items: '.row' },
])(
  'at $size size, outcomes, arrivals and banners move nothing until the person stops',
  async ({ size, items }) => {
    const inbox = await openInbox(4, { viewport: sizes[size], name: LONG_NAME });
    const { page, tole, rows, pass } = inbox;
    const before = await places(page, items);
    const top = () =>
      page
        .locator(items)
        .first()
        .evaluate((item) => item.getBoundingClientRect().top + scrollY);
    const start = await top();
    async function expectStill(text: string) {
      await page.keyboard.press('Shift');
      await page.getByText(text).first().waitFor();
      expect((await places(page, items)).slice(0, 4), text).toEqual(before);
      expect(await top(), text).toBe(start);
    }

    await page.keyboard.press('Control+Backspace');
    await expectStill('Denied by');
    tole.expire(rows[2].id);
    await expectStill('Expired');
    await pass(5000);
    tole.addRawRow({
      ...rows[3],
      id: 'older',
      description: 'write file job-0',
      createdAtMs: undefined,
      ageSeconds: 300,
    });
    await expectStill('job-0');
    await tole.goOffline();
    await expectStill('cannot be reached');

    await pass(9000);
    await expect.poll(() => page.locator(items).count()).toBe(3);
    expect(await page.locator(items).first().innerText()).toContain('job-0');
    expect(await inbox.selected()).toBe('job-2');
  },
);

test('a tap on a card that has just appeared says that it was ignored', async () => {
  const { page, ask, answers, toast } = await openInbox(1);
  const tapped = page.waitForFunction(() => {
    const button = document.querySelector('.primary[aria-disabled=true]');
    button?.click();
    return !!button;
  });
  ask('job-2');
  await tapped;
  expect(await toast()).toBe('Ignored. This card had only just appeared, moved or changed.');
  expect(answers()).toEqual([]);
});

test('a failure shows at once, and takes no room until the person stops', async () => {
  const { page, phone, relay, pass } = await openInbox(2);
  await relay.nod('passkey', 'policy', 'all');
  await phone.card('with passkey').last().waitFor();
  const before = await places(page);

  await phone.tap('job-1', 'Approve with passkey');
  await phone.card('job-1').getByRole('alert').waitFor();
  expect(await places(page)).toEqual(before);
  await pass(9000);
  expect(await places(page)).not.toEqual(before);
});
