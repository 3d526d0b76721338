import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { afterTest } from './cleanup.ts';
import { openPhone } from './phone.ts';
import { startRelay } from './relay-process.ts';
import { goToTab } from './tabs.ts';

interface ScriptedTole {
  url: string;
  token: string;
  workspace: string;
  steered: string[];
  waiting(): number;
  release(): void;
  stop(): unknown;
}

/** What a person does on the session screens. */
export function sessionScreens(page: Page) {
  const press = (name: string) => page.getByRole('button', { name, exact: true }).click();
  async function openForm() {
    await goToTab(page, 'Sessions');
    await page.getByRole('link', { name: 'New session' }).click();
  }
  return {
    press,
    openForm,
    shows: (text: string | RegExp) => page.getByText(text).filter({ visible: true }).first().waitFor(),
    reaches: (state: string) => page.locator('.session-status').getByText(state).waitFor(),
    async start(goal: string) {
      await openForm();
      await page.getByLabel('Goal').fill(goal);
      await press('Start session');
      await page.getByRole('heading', { name: goal }).first().waitFor();
    },
    async prompt(text: string) {
      await page.getByLabel('Next prompt').fill(text);
      await press('Send');
    },
  };
}

/** `steers` and `reportsUsage` are false for a tole too old to. */
export function sessionScenarios(
  startTole: () => Promise<ScriptedTole>,
  { steers = true, reportsUsage = true } = {},
) {
  async function startStack() {
    const tole = await startTole();
    afterTest(() => tole.stop());
    const relay = await startRelay({ tole });
    const phone = await openPhone(relay);
    const written = (name: string) => {
      const file = join(tole.workspace, name);
      return existsSync(file) ? readFileSync(file, 'utf8') : null;
    };
    return { tole, relay, phone, page: phone.page, written, ...sessionScreens(phone.page) };
  }

  test('start, steer, approve, read the answer and cost, cancel another turn, then read it all offline', async () => {
    const { tole, relay, phone, page, written, press, shows, reaches, start, prompt } = await startStack();
    async function readCost() {
      if (!reportsUsage) return;
      await press('Details');
      await shows('60%');
      await press('Details');
    }

    await start('wait then write a.txt hello');
    await expect.poll(tole.waiting).toBe(1);
    if (steers) {
      await page.getByLabel('Steer this turn').fill('be brief');
      await press('Steer');
      await shows('Steering, queued');
    }
    tole.release();
    await phone.tap('a.txt', 'Approve');
    await shows('Wrote a.txt.');
    expect(written('a.txt')).toBe('hello');
    expect(tole.steered).toEqual(steers ? ['be brief'] : []);
    await reaches('Idle');
    await readCost();

    await prompt('now wait for the build');
    await expect.poll(tole.waiting).toBe(1);
    await press('Cancel turn');
    await press('Yes, cancel it');
    await shows('Cancelled');
    await reaches('Idle');

    await relay.stop();
    await page.reload();
    await shows('Offline');
    await shows('Saved on this device');
    await shows('Wrote a.txt.');
    await shows('now wait for the build');
    expect(await page.getByRole('button', { name: 'Send', exact: true }).isDisabled()).toBe(true);
    await readCost();
  });

  test('deny and tell it what to do instead', async () => {
    const { phone, page, written, press, shows, start } = await startStack();
    await start('write a.txt hello');
    await phone.goTo('Inbox');
    await phone.card('a.txt').getByRole('link', { name: 'Deny and tell it what to do instead' }).click();
    await page.getByLabel('What should it do instead?').fill('only describe the change');
    await press('Deny and send');

    await shows(/Done: .*only describe the change/s);
    expect(await page.getByLabel('Next prompt').inputValue()).toBe('');
    expect(written('a.txt')).toBeNull();
  });
}
