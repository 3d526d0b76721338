import { expect, test } from 'vitest';
import { sizes } from '../support/screen-tour.ts';
import { DECISION, startScene } from '../sw/scene.ts';

/** A question that takes words, and after it an approval that cannot be undone. */
async function startInbox(size = 'laptop') {
  const scene = await startScene({ viewport: sizes[size] });
  const { page } = scene.phone;
  await scene.ask('Who signs?', '--text');
  await scene.ask('Drop the table?');
  await scene.shows('2 waiting');
  const armed = async () => {
    await page.getByRole('article').first().waitFor();
    await page.locator('[aria-disabled=true]').last().waitFor({ state: 'detached' });
  };
  await armed();
  return {
    ...scene,
    page,
    armed,
    keyboard: page.keyboard,
    toast: () => page.locator('.toast').textContent(),
    /** Any answer that a key gave is stored before a later request is drawn. */
    async expectNoAnswer() {
      await scene.ask('Later?');
      await scene.shows(/\d waiting/);
      await scene.shows('Later?');
      expect((await scene.stored()).outbox).toEqual([]);
      expect(scene.gateway.seen(DECISION)).toEqual([]);
    },
  };
}

test.each(['phone', 'laptop'])('at %s width words typed beside their field answer nothing', async (size) => {
  const { keyboard, toast, expectNoAnswer } = await startInbox(size);
  for (const key of ['Shift+D', 'a', 'n', 'a', ' ', 'Shift+A', 'd', 'j', 'Enter', '1', ' '])
    await keyboard.press(key, { delay: 200 });
  for (const key of ['Control+Backspace', 'Control+Enter', 'Meta+Enter']) await keyboard.press(key);
  await expectNoAnswer();
  await keyboard.press('x');
  expect(await toast()).toContain('No field has the focus');
});

test('the legend says how to send words, and a chord that follows them too closely approves nothing', async () => {
  const { page, keyboard, laptop, statusOf, armed } = await startInbox();
  const legend = () => page.locator('.key-legend').innerText();
  expect(await legend()).toMatch(/Enter write\s+Ctrl Enter send/);
  await page.clock.install();
  await keyboard.press('Enter');
  await page.clock.pauseAt((await page.evaluate(() => Date.now())) + 3000);
  await keyboard.type('Dana Adams Jr');
  await keyboard.press('Control+Backspace');
  await keyboard.press('Control+Enter');
  await expect
    .poll(async () => (await laptop.api('GET', '/api/state')).body.approvals.flatMap((a) => a.answers ?? []))
    .toMatchObject([{ text: 'Dana Adams' }]);

  await page.clock.runFor(1000);
  await keyboard.press('Control+Enter');
  expect(await page.locator('.toast').textContent()).toContain('No field has the focus');
  expect(await legend()).toMatch(/Ctrl Enter approve\s+Ctrl Backspace deny/);
  await page.clock.resume();
  await armed();
  await keyboard.press('Escape');
  await keyboard.press('Control+Enter');
  await expect.poll(() => statusOf('Drop the table?')).toBe('approved');
});

test('no layout, input method or button in focus turns typing into an answer', async () => {
  const { phone, page, keyboard, armed, expectNoAnswer, statusOf } = await startInbox();
  await keyboard.press('j');
  await phone.card('Drop the table?').waitFor();
  await armed();
  const cdp = await phone.context.newCDPSession(page);
  const send = async (key: object) => {
    for (const type of ['keyDown', 'keyUp']) await cdp.send('Input.dispatchKeyEvent', { type, ...key });
  };
  const ALT_GR = 3;
  const beginnings = [
    () => keyboard.type('no'),
    () => send({ key: 'ф', code: 'KeyA', text: 'ф' }),
    () => send({ key: 'ą', code: 'KeyA', text: 'ą', modifiers: ALT_GR }),
    () => send({ key: 'Dead', code: 'BracketLeft' }),
    () => send({ key: 'Process', code: 'KeyA', windowsVirtualKeyCode: 229 }),
    // The last card is selected, so this shortcut moves nothing.
    () => keyboard.press('j'),
  ];
  for (const name of ['Approve', 'Deny'])
    for (const begin of beginnings) {
      await keyboard.press('Escape');
      await page.getByRole('button', { name, exact: true }).focus();
      await begin();
      for (const key of [' ', 'Enter', 'Control+Backspace', 'Control+Enter']) await keyboard.press(key);
    }
  await keyboard.press('Escape');
  // Deny has the focus.
  await keyboard.press('Control+Enter');
  await phone.card('Drop the table?').focus();
  for (const key of ['Enter', 'Backspace']) await send({ key, code: key, modifiers: ALT_GR });
  await expectNoAnswer();

  await armed();
  await page.getByRole('button', { name: 'Deny', exact: true }).focus();
  await keyboard.press(' ');
  await expect.poll(() => statusOf('Drop the table?')).toBe('denied');
});
