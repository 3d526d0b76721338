import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { accessibilityFaults } from '../support/accessibility.ts';
import { scriptedCommand } from '../support/acp/rig.ts';
import { runNod } from '../support/relay-process.ts';
import { sessionScreens } from '../support/session-scenarios.ts';
import { tempDir } from '../support/temp.ts';
import { startScene } from '../sw/scene.ts';
import { startSessionScene } from '../sw/session-scene.ts';

async function inSession(goal: string) {
  const scene = await startScene({ permissions: ['clipboard-read', 'clipboard-write'] });
  const flags = ['--name', 'Scripted', '--workspace', realpathSync(tempDir()), '--data', scene.relay.dataDir];
  const added = await runNod([
    'box',
    'add',
    ...flags,
    '--',
    ...scriptedCommand('claude', join(tempDir(), 'sessions')),
  ]);
  expect(added.code, added.stderr).toBe(0);
  const { page } = scene.phone;
  const screens = sessionScreens(page);
  await screens.start(goal);
  const session = async () => (await scene.laptop.api('GET', '/api/state')).body.sessions[0];
  return { ...scene, ...screens, page, session, field: page.getByLabel('Next prompt') };
}

test('Enter sends, but not with Shift or while composing, and queued prompts leave the conversation its room', async () => {
  const { page, field, gateway, shows } = await inSession('wait');
  const heightOf = async (part) => (await part.boundingBox()).height;
  const oneLine = await heightOf(field);
  await field.fill('one');
  await field.press('Shift+Enter');
  await field.pressSequentially('two');
  expect(await heightOf(field)).toBeGreaterThan(oneLine + 20);
  await field.dispatchEvent('keydown', { key: 'Enter', isComposing: true });
  await field.dispatchEvent('keydown', { key: 'Enter', keyCode: 229 });
  await field.pressSequentially('!');
  await field.press('Enter');
  await expect.poll(() => field.inputValue()).toBe('');
  expect(gateway.seen(/POST .*\/prompt/).map(({ body }) => JSON.parse(body).text)).toEqual(['one\ntwo!']);
  expect(await heightOf(field)).toBe(oneLine);

  for (const text of ['three', 'four', 'five']) {
    await field.fill(text);
    await field.press('Enter');
    await shows(`Queued ${text}`);
    await expect.poll(() => field.inputValue()).toBe('');
  }
  expect(await heightOf(page.getByRole('region', { name: 'Transcript' }))).toBeGreaterThan(0.8 * 844);
});

test('an answer is copied, a command picked, the model changed, and the session archived', async () => {
  const { page, field, press, shows, reaches, session } = await inSession('hello');
  await press('Copy message');
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toBe('Done: hello');

  await field.fill('/co');
  await page.getByRole('option', { name: '/compact' }).waitFor();
  expect(await accessibilityFaults(page)).toEqual([]);
  await field.pressSequentially('m');
  await field.press('Enter');
  await expect.poll(() => field.inputValue()).toBe('/compact ');
  await field.press('Enter');
  await shows('Done: /compact');
  await reaches('Idle');

  await press('Details');
  await page.getByRole('combobox', { name: /model/i }).selectOption('sonnet');
  await reaches('SONNET');
  expect(await accessibilityFaults(page)).toEqual([]);
  await press('Archive');
  await page.getByRole('heading', { name: 'Sessions' }).waitFor();
  expect(await session()).toMatchObject({ archived: true });
});

test('a link to a request far back loads the log up to it, and shows it with its answer', async () => {
  const { tole, page, phone, laptop, answerOnLaptop, shows } = await startSessionScene();
  const id = tole.addSession({ name: 'Long one' });
  tole.ask({ sessionId: id });
  await phone.card('notes.txt').waitFor();
  const [approval] = (await laptop.api('GET', '/api/state')).body.approvals;
  await answerOnLaptop(approval, 'deny');
  await page.evaluate((hash) => location.assign(hash), `#/sessions/tole/${id}`);
  await shows('Denied by Laptop');
  tole.addEntries(id, 300);
  await shows(/Message 3\d\d/);
  await phone.goTo('Inbox');

  await page.evaluate((hash) => location.assign(hash), `#/sessions/tole/${id}?ask=${approval.id}`);
  const row = page.locator('li[aria-current=location]', { hasText: /Denied by Laptop.*notes\.txt/ });
  await expect.poll(async () => (await row.boundingBox()).y).toSatisfy((y: number) => y > 40 && y < 700);
  await page.getByRole('button', { name: 'Latest' }).waitFor();
});
