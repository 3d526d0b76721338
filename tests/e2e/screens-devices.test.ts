import { expect, test } from 'vitest';
import { openPhone } from '../support/phone.ts';
import { startRelay } from '../support/relay-process.ts';

test('a wrong code is explained, and a pasted link pairs', async () => {
  const relay = await startRelay();
  const { page } = await openPhone(relay, { paired: false });
  const tryCode = async (code: string) => {
    await page.getByLabel('Pairing code').fill(code);
    await page.getByRole('button', { name: 'Pair this device' }).click();
  };

  await tryCode('AAAA-AAAA');
  expect(await page.getByRole('alert').textContent()).toMatch(/code/);
  await tryCode(`${relay.url}/#/pair/${await relay.pairingCode()}`);
  await page.getByText('All clear').waitFor();
  expect(page.url()).toBe(`${relay.url}/#/`);
});

test('an owner revokes another device after confirming', async () => {
  const relay = await startRelay();
  const laptop = await relay.pair({ name: 'Laptop' });
  const { page, goTo } = await openPhone(relay);
  await goTo('Settings');

  await page.getByRole('button', { name: 'Revoke Laptop' }).click();
  expect((await laptop.api('GET', '/api/me')).status).toBe(200);
  await page.getByRole('button', { name: 'Yes, revoke' }).click();
  await page.getByText('None yet').waitFor();
  expect((await laptop.api('GET', '/api/me')).status).toBe(401);
});
