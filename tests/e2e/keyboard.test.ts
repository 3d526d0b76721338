import type { Locator } from 'playwright-core';
import { expect, test } from 'vitest';
import { openPhone } from '../support/phone.ts';
import { startRelay } from '../support/relay-process.ts';
import { sizes } from '../support/screen-tour.ts';
import { startSimulatedTole } from '../support/tole/simulator.ts';

const MOST_TABS = 80;

const hasFocus = (control: Locator) => control.evaluate((element) => element === document.activeElement);

/** Tabs until `control` has the focus, and shows it. */
async function tabTo(control: Locator) {
  await expect.poll(() => control.isEnabled()).toBe(true);
  for (let tabs = 0; tabs < MOST_TABS && !(await hasFocus(control)); tabs++)
    await control.page().keyboard.press('Tab');
  expect(await hasFocus(control), `${control} has the focus`).toBe(true);
  expect(await control.evaluate((element) => getComputedStyle(element).outlineStyle)).not.toBe('none');
}

async function enter(control: Locator) {
  await tabTo(control);
  await control.page().keyboard.press('Enter');
}

async function type(field: Locator, text: string) {
  await tabTo(field);
  await field.page().keyboard.type(text);
}

test.each(['phone', 'laptop'])('at %s size, a new user gets everywhere by keyboard alone', async (size) => {
  const relay = await startRelay({ tole: await startSimulatedTole({ generation: 'current' }) });
  const { page } = await openPhone(relay, { paired: false, viewport: sizes[size] });
  const button = (name: string) => page.getByRole('button', { name, exact: true });
  const link = (name: string) => page.getByRole('link', { name }).first();

  await type(page.getByLabel('Pairing code'), await relay.pairingCode());
  await enter(button('Pair this device'));
  await enter(button('Send a test approval'));
  await enter(button('Approve'));
  await page.getByRole('article').getByText('Approved').first().waitFor();

  await enter(link('History'));
  await page
    .getByText(/Approved by .* in the app/)
    .first()
    .waitFor();

  await enter(link('Sessions'));
  await enter(link('New session'));
  await type(page.getByLabel('Goal'), 'hello');
  await enter(button('Start session'));
  await page.getByText('Done: hello').last().waitFor();

  await enter(link('Back'));
  await enter(link('Settings'));
  await enter(link('Pair, revoke'));
  const opener = button('Add an ntfy channel');
  await enter(opener);
  await tabTo(page.getByRole('dialog').getByLabel('Server'));
  await page.keyboard.press('Escape');
  await expect.poll(() => hasFocus(opener)).toBe(true);
});
