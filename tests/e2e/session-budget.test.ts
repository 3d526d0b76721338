import { expect, test } from 'vitest';
import { startSessionScene } from '../sw/session-scene.ts';

test('past its budget a session asks before each prompt, after a denial too, until the budget is raised', async () => {
  const { tole, gateway, phone, page, openForm, prompt, press, shows, reaches } = await startSessionScene();
  const prompts = () => tole.requests.filter(({ path }) => path.endsWith('/prompt')).length;
  await openForm();
  await page.getByLabel('Goal').fill('say hello');
  await page.getByLabel('Token limit').fill('a few');
  await press('Start session');
  await shows('Token limit: Write a whole amount');
  expect(gateway.seen(/^POST .*sessions/)).toEqual([]);
  await page.getByLabel('Token limit').fill('1k');
  await press('Start session');
  await reaches('Over budget');

  await prompt('write a.txt hello');
  await shows('passed its budget: 1,050 of 1,000 tokens');
  await press('Don’t send');
  expect([prompts(), await page.getByLabel('Next prompt').inputValue()]).toEqual([1, 'write a.txt hello']);
  await press('Send');
  await press('Send anyway');

  await page.getByRole('link', { name: 'Deny and tell' }).click();
  await page.getByLabel('What should it do instead?').fill('say sorry');
  await press('Deny and send');
  await shows('Your denial stands');
  expect(prompts()).toBe(2);
  await press('Send anyway');
  await shows('Done: say sorry');
  await reaches('Idle');

  await press('Details');
  await shows('Over the limit of 1,000');
  await press('Change budget');
  await page.getByLabel('Token limit').fill('1M');
  await page.getByLabel('Dollar limit').fill('2,50');
  await press('Save');
  await shows('Limit: $2.50');
  expect((await phone.api('GET', '/api/state')).body.sessions).toMatchObject([
    { budget: { maxTokens: 1_000_000, maxCents: 250, passed: false } },
  ]);
  await shows('unknown of $2.50');
  await press('Details');
  await prompt('say goodbye');
  await shows('Done: say goodbye');
});
