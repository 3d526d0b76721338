import { expect, test } from 'vitest';
import { sessionScreens } from '../support/session-scenarios.ts';
import { addScript } from '../support/spenders.ts';
import { startScene } from '../sw/scene.ts';

async function openTask(role) {
  const { relay, phone, gateway } = await startScene({ role });
  const script = await addScript(relay);
  const toner = { task: 'Office supplies', budgetCents: 1000 };
  const { callId } = await script.spend({ ...toner, cents: 250, payee: 'Inkwell', leaseSeconds: 1 });
  await phone.goTo('Sessions');
  await phone.page.getByRole('link', { name: toner.task }).click();
  const spends = phone.page.getByRole('list', { name: 'Spends' });
  await spends.getByText(`Call ${callId}`).waitFor();
  return { gateway, callId, spends, script, toner, page: phone.page, ...sessionScreens(phone.page) };
}

test('an owner settles a call, changes the budget and ends the task', async () => {
  const { gateway, callId, script, toner, page, press, shows, reaches } = await openTask('owner');
  await press(`Settle: $2.50, Inkwell, call ${callId}`);
  await page.getByLabel('Real cost').fill('1,200');
  await press('Record cost');
  await shows('could be thousands or a fraction');
  await page.getByLabel('Real cost').fill(' 1,75 ');
  await press('Record cost');
  await shows('$8.25 left');

  await press('Change budget');
  await page.getByLabel('Follow the default').check();
  await press('Save');
  await shows('It follows the default budget.');
  await page.getByRole('dialog').waitFor({ state: 'detached' });

  await press('Change budget');
  await press('Save');
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  expect(gateway.seen(/^PUT .*task-budget/)).toHaveLength(1);

  await press('Change budget');
  await page.getByLabel('Budget', { exact: true }).fill('20');
  await press('Save');
  await shows('$18.25 left');
  expect((await script.spend({ ...toner, cents: 1500 })).status).toBe('granted');

  await press('End task');
  await press('Yes, end it');
  await reaches('Ended');
  await shows('$15.00 is unsettled');
  await shows('Ended as done by Phone');
  expect(await page.getByRole('button', { name: /Change budget|End task/ }).count()).toBe(0);
});

test('an approver sees what is unsettled, offline too, and is offered none of the controls', async () => {
  const { gateway, spends, page, shows } = await openTask('approver');
  await shows('until an owner records the real cost');
  gateway.cut();
  await page.reload();
  await spends.getByText('Nobody was asked').waitFor();
  expect(await page.getByRole('button', { name: /Settle|Change budget|End task/ }).count()).toBe(0);
});
