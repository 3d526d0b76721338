import type { Page } from 'playwright-core';

type SettingsPage = 'Notifications' | 'Agents' | 'Rules and limits' | 'Passkeys' | 'Devices';

/** On a phone a session covers the tabs, so the way to them is Back. */
export async function goToTab(page: Page, name: string, settingsPage?: SettingsPage) {
  const tabs = page.getByRole('navigation');
  const back = page.locator('.session-bar').getByRole('link', { name: 'Back' });
  await tabs.or(back).first().waitFor();
  if (!(await tabs.isVisible())) await back.click();
  await tabs.getByRole('link', { name }).click();
  if (!settingsPage) return;
  await page.getByRole('link', { name: new RegExp(`^${settingsPage}`) }).click();
  await page.getByRole('heading', { name: settingsPage, level: 1 }).waitFor();
}
