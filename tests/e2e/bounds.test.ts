import { expect, test } from 'vitest';
import { reportEvent } from '../support/terminal-link.ts';
import { startScene } from '../sw/scene.ts';

test('options that are too long for the state are fetched, and can be chosen', async () => {
  const { relay, phone } = await startScene();
  const options = Array.from({ length: 50 }, (_, n) => ({
    label: `Option ${n}.`,
    description: '語'.repeat(1_000),
  }));
  const questions = [
    { text: 'Which first?', options },
    { text: 'Which next?', options: options.map((option) => ({ ...option, label: `Next ${option.label}` })) },
  ];
  const ask = (waitSeconds) =>
    relay.terminal('POST', '/agent/ask', { question: 'Plan?', questions, key: 'k', waitSeconds });
  await ask(0);
  await phone.page.getByRole('radio', { name: /^Option 7\./ }).check();
  await phone.page.getByRole('radio', { name: /^Next Option 9\./ }).check();
  await phone.tap('Plan?', 'Send');
  expect((await ask(20)).answers.map(({ choices }) => choices)).toEqual([['Option 7.'], ['Next Option 9.']]);
});

test("a removed box's conversation leaves the device's cache", async () => {
  const { relay, phone, shows, stored } = await startScene();
  const session = { agent: 'claude', id: 's' };
  await reportEvent(relay.terminal, session, { type: 'began', text: 'Private prompt' });
  await phone.page.evaluate(() => location.assign('#/sessions/claude_terminal/s'));
  await shows('Private prompt');
  await expect.poll(async () => (await stored()).details).toHaveLength(1);

  await relay.nod('box', 'remove', 'claude_terminal');
  await expect.poll(async () => JSON.stringify(await stored())).not.toContain('Private prompt');
});
