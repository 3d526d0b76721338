import { expect, test } from 'vitest';
import { openPhone } from '../support/phone.ts';
import { startRelay } from '../support/relay-process.ts';
import { addGurtos } from '../support/spenders.ts';

test('a paused box says so, takes an answer, and is not taken for one that cannot be read', async () => {
  const relay = await startRelay();
  const [gurtos, phone] = await Promise.all([addGurtos(relay), openPhone(relay)]);
  gurtos.pause();
  const banner = phone.page.getByText('Workshop is paused');
  await banner.waitFor();
  await phone.page.getByText('All clear').waitFor();

  const asked = gurtos.ask(gurtos.addTask());
  await phone.tap('Shall I go ahead?', 'Approve');
  await expect.poll(() => asked.state).toBe('approved');
  gurtos.resume();
  await banner.waitFor({ state: 'detached' });
});
