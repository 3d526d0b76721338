import { expect, test } from 'vitest';
import { openPhone } from '../support/phone.ts';
import { startRelay } from '../support/relay-process.ts';
import { sessionScreens } from '../support/session-scenarios.ts';
import { addGurtos, addScript } from '../support/spenders.ts';
import { addAuthenticator } from '../sw/authenticator.ts';
import { startGateway } from '../sw/gateway.ts';

test('an owner changes limits and ceilings, and raising one takes the passkey', async () => {
  const relays = {};
  // WebAuthn takes `localhost` as a site, and never an IP address.
  const url = `${(await startGateway(relays)).origin.replace('127.0.0.1', 'localhost')}/nod`;
  const relay = await startRelay({ args: ['--url', `${url}/`] });
  relays['/nod'] = relay.url;
  const [gurtos, script] = await Promise.all([addGurtos(relay), addScript(relay)]);
  const phone = await openPhone(relay, { url });
  const { page } = phone;
  const { press, shows } = sessionScreens(page);
  const authenticator = await addAuthenticator(page);
  await script.pay({ task: 'toner', budgetCents: 1000, cents: 300 });
  await phone.goTo('Settings', 'Passkeys');
  await press('Add a passkey');
  await shows('Not used yet');

  await phone.goTo('Settings', 'Rules and limits');
  await press('Change the limits of Workshop');
  await page.getByLabel('Threshold', { exact: true }).fill('-5');
  await press('Save');
  await shows('Threshold: An amount cannot be negative.');
  await page.getByLabel('Threshold', { exact: true }).fill('25');
  await authenticator.skipVerification(true);
  await press('Save');
  await page
    .getByRole('dialog')
    .getByRole('alert')
    .filter({ hasText: /passkey/i })
    .waitFor();
  expect(gurtos.settings().approvalThresholdCents).toBe(500);
  gurtos.changeSettings({ defaultBudgetCents: 50 });
  await authenticator.skipVerification(false);
  await press('Save');
  await shows('Threshold $25.00');
  expect(gurtos.settings()).toMatchObject({ approvalThresholdCents: 2500, defaultBudgetCents: 50 });

  await phone.goTo('Settings', 'Agents');
  await shows('$3.00 unasked today');
  await press('Change the ceiling of builder');
  await page.getByLabel('Daily ceiling').fill('3.50');
  await press('Save');
  await shows('Daily ceiling $3.50');
  await script.spend({ task: 'toner', cents: 100 });
  await phone.goTo('Inbox');
  await phone.card('Over its daily limit.').waitFor();

  await phone.goTo('Sessions');
  await page.getByRole('link', { name: 'New task' }).click();
  await page.getByLabel('Goal').fill('Restock the lab');
  await page.getByLabel('Budget').fill('40');
  await authenticator.skipVerification(true);
  await press('Start task');
  await page
    .getByRole('alert')
    .filter({ hasText: /passkey/i })
    .waitFor();
  await authenticator.skipVerification(false);
  await press('Start task');
  await shows('Budget $40.00');
  expect(gurtos.tasks()).toMatchObject([{ prompt: 'Restock the lab', budgetCents: 4000 }]);
});
