import { expect, test } from 'vitest';
import { openInbox } from '../support/inbox.ts';
import { sizes } from '../support/screen-tour.ts';

const widths = ['phone', 'laptop'];

test.each(widths)('at %s width an answer moves the selection at once, and a pause does not', async (size) => {
  const { page, selected, answers, armed, pass } = await openInbox(5, { viewport: sizes[size] });
  await page.keyboard.press('Control+Backspace');
  expect(await selected()).toBe('job-2');
  await page.getByText('Denied').first().waitFor();
  await pass(4200);
  expect(await selected()).toBe('job-2');
  await page.keyboard.press('j');
  expect(await selected()).toBe('job-3');

  await pass(9000);
  await page.getByText('job-1').first().waitFor({ state: 'detached' });
  expect(await selected()).toBe('job-3');
  await armed();
  await page.keyboard.press('Control+Enter');
  await expect.poll(answers).toEqual(['deny job-1', 'allow job-3']);
  expect(await selected()).toBe('job-4');
});

test.each(widths)('at %s width a request settled elsewhere stays selected, as its outcome', async (size) => {
  const inbox = await openInbox(3, { viewport: sizes[size] });
  const { page, tole, rows, selected, answers, pass, toast } = inbox;
  tole.decideElsewhere(rows[0].id, 'deny');
  await inbox.phone.card('Denied elsewhere').waitFor();
  inbox.ask('job-4');
  await page.getByText('job-4').first().waitFor();
  await pass(20_000);

  await page.keyboard.press('Control+Enter');
  expect(await toast()).toBe('Ignored. This request is not waiting for an answer.');
  expect(await selected()).toBe('job-1');
  expect(answers()).toEqual([]);
});

test.each(widths)(
  'at %s width a held or bounced key answers once, and a steady run is taken',
  async (size) => {
    const { page, answers, selected, toast, pass, stopClock } = await openInbox(8, { viewport: sizes[size] });
    await stopClock();
    await page.keyboard.press('Control+Backspace');
    await pass(120);
    await page.keyboard.down('Control');
    await page.keyboard.down('Backspace');
    expect(await toast()).toBe('Ignored. That was a double press.');
    await pass(700);
    await page.keyboard.down('Backspace');
    await page.keyboard.up('Backspace');
    await page.keyboard.up('Control');
    expect(await selected()).toBe('job-2');

    for (const key of [
      'Control+Backspace',
      'Control+Backspace',
      'Control+Backspace',
      'j',
      'Control+Backspace',
    ]) {
      await pass(450);
      await page.keyboard.press(key);
    }
    await expect.poll(() => answers().sort()).toEqual([1, 2, 3, 4, 6].map((job) => `deny job-${job}`));
  },
);

test('a double click and a held Enter do not answer the neighbour', async () => {
  const { page, answers, selected, pass, stopClock, toast } = await openInbox(4, { viewport: sizes.laptop });
  const deny = page.getByRole('button', { name: 'Deny', exact: true });
  await deny.hover();
  await stopClock();
  for (const clickCount of [1, 2]) {
    await page.mouse.down({ clickCount });
    await page.mouse.up({ clickCount });
    await pass(450);
  }
  expect(await toast()).toBe('Ignored. That was a double press.');

  await deny.focus();
  await page.keyboard.down('Enter');
  await pass(700);
  await deny.focus();
  await page.keyboard.down('Enter');
  await page.keyboard.up('Enter');
  await expect.poll(answers).toEqual(['deny job-1', 'deny job-2']);
  expect(await selected()).toBe('job-3');
});

test('the legend stays in view of a long list, and a request out of view is not answered', async () => {
  const { page, answers, toast } = await openInbox(30);
  const legend = page.getByText('Ctrl Enter');
  for (const size of Object.values(sizes).reverse()) {
    await page.setViewportSize(size);
    await expect
      .poll(() =>
        legend.evaluate((key) => {
          const { x, y, width, height } = key.getBoundingClientRect();
          return document.elementFromPoint(x + width / 2, y + height / 2) === key;
        }),
      )
      .toBe(true);
  }
  await page.getByRole('button', { name: 'Approve' }).last().click({ trial: true });
  await page.keyboard.press('Control+Enter');
  expect(await toast()).toBe('Ignored. The selected request is out of view.');
  expect(answers()).toEqual([]);
});

test('a touch screen shows no selection or legend until a key is pressed', async () => {
  const { page, answers, selected, toast } = await openInbox(2, { touch: true });
  expect(await page.locator('kbd, article[aria-current]').count()).toBe(0);
  await page.keyboard.press('Control+Enter');
  expect(await toast()).toMatch(/^Ignored/);
  expect(await selected()).toBe('job-1');
  await page.keyboard.press('Control+Backspace');
  await expect.poll(answers).toEqual(['deny job-1']);
});
