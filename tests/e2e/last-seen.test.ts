import { expect, test } from 'vitest';
import { session } from '../push/terminal-scene.ts';
import { openPhone } from '../support/phone.ts';
import { apiClient, startRelay } from '../support/relay-process.ts';
import { reportEvent } from '../support/terminal-link.ts';

test('a silent machine or relay reads last seen, never Running or All clear, until it is back', async () => {
  const relay = await startRelay();
  const { token } = await relay.terminal('POST', '/api/agents', { name: 'laptop' });
  const report = (event: object) => reportEvent(apiClient(relay.url, token), session, event);
  await report({ type: 'began', text: 'Fix the checkout' });
  // A relay that restarts has heard from no other machine.
  await relay.stop();
  await relay.start();
  const phone = await openPhone(relay);
  const screen = () => expect.poll(() => phone.page.locator('main').innerText());
  const isSilent = async () => {
    await screen().toMatch(/last seen (just now|\d+ min ago)/i);
    await screen().not.toMatch(/Running|RUNNING|All clear/);
  };
  await isSilent();
  await phone.goTo('Sessions');
  await phone.page.getByRole('searchbox').waitFor();
  await isSilent();
  await phone.page.getByRole('link', { name: 'Fix the checkout' }).click();
  await phone.page.getByRole('button', { name: 'Details' }).waitFor();
  await isSilent();

  await report({ type: 'steered', text: 'And lint' });
  await screen().toMatch(/Running/);
  await relay.stop();
  await isSilent();
});
