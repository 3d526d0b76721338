import { expect, test } from 'vitest';
import { accessibilityFaults } from '../support/accessibility.ts';
import { openPhone } from '../support/phone.ts';
import { apiClient, startRelay } from '../support/relay-process.ts';

test('people appear in Settings with the second, and an owner pairs, assigns and removes them', async () => {
  const relay = await startRelay();
  const { page, goTo, api, device } = await openPhone(relay);
  const press = (name: string) => page.getByRole('button', { name, exact: true }).click();
  const group = (name: string) => page.getByRole('region', { name, exact: true });
  const redeem = async (code: string, name: string) =>
    (await apiClient(relay.url)('POST', '/api/pair', { code, name })).body;
  const redeemShown = async (name: string) => {
    const paired = await redeem(await page.locator('.invitation strong').textContent(), name);
    await page.getByText(`Paired ${name}.`).waitFor();
    await press('Done');
    return paired;
  };

  // Alone, even with a name: no word of people, and a new device is one's own.
  await api('PUT', `/api/devices/${device.id}/person`, { person: 'ops' });
  await goTo('Settings', 'Devices');
  await press('Pair another device');
  await press('Show a code');
  await page.getByRole('img', { name: 'QR code' }).waitFor();
  expect(await page.getByRole('main').innerText()).not.toMatch(/person|people|assign|\bops\b/i);
  const laptop = await redeemShown('Laptop');
  expect(laptop.device.person).toBe('ops');

  const { code } = (await api('POST', '/api/pairing-codes', { role: 'approver', person: 'security' })).body;
  await redeem(code, 'Tablet');
  await group('security').getByText('Tablet', { exact: true }).waitFor();

  await press('Pair another device');
  await press('Show a code');
  await page.getByText('Choose whose it is.').waitFor();
  await page.getByRole('combobox', { name: 'Person' }).selectOption('Someone new…');
  await page.getByLabel('Their name').fill(' R&D / QA ');
  await press('Show a code');
  const kiosk = await redeemShown('Kiosk');
  await group('R&D / QA').getByText('Kiosk', { exact: true }).waitFor();

  await press('Assign Laptop');
  await page.getByRole('combobox', { name: 'Person' }).selectOption('R&D / QA');
  await press('Save');
  await group('R&D / QA').getByText('Laptop', { exact: true }).waitFor();
  expect(await accessibilityFaults(page)).toEqual([]);
  expect(await page.getByRole('button', { name: 'Remove ops' }).count()).toBe(0);

  await press('Remove R&D / QA');
  await page.getByText('These devices lose access at once: Laptop, Kiosk.').waitFor();
  await press('Yes, remove');
  await group('R&D / QA').waitFor({ state: 'detached' });
  for (const { token } of [laptop, kiosk])
    expect((await apiClient(relay.url, token)('GET', '/api/me')).status).toBe(401);

  const floor = { approvers: ['ops', 'security'], approvals: 2 };
  await relay.terminal('POST', '/api/agents', { name: 'ci', person: 'ops', ...floor });
  await goTo('Settings', 'Agents');
  await page.reload();
  await page.getByText('Belongs to ops').waitFor();
  await page.getByText('Each request and spend needs ops and security').waitFor();
  await page.goBack();
  await page.getByRole('heading', { name: 'Settings', level: 1 }).waitFor();
});
