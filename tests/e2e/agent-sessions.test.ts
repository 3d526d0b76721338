import { readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scriptedCommand } from '../support/acp/rig.ts';
import { projectRoot, runNod } from '../support/relay-process.ts';
import { sessionScreens } from '../support/session-scenarios.ts';
import { tempDir } from '../support/temp.ts';
import { accessibilityFaults } from '../sw/accessibility.ts';
import { startScene } from '../sw/scene.ts';

async function withAgent() {
  const scene = await startScene();
  const { relay, phone } = scene;
  const workspace = realpathSync(tempDir());
  const flags = ['--name', 'Scripted', '--workspace', workspace, '--data', relay.dataDir];
  const added = await runNod([
    'box',
    'add',
    ...flags,
    '--',
    ...scriptedCommand('claude', join(tempDir(), 'sessions')),
  ]);
  expect(added.code, added.stderr).toBe(0);
  const { page } = phone;
  const press = (name: string) => page.getByRole('button', { name, exact: true }).click();
  async function send(text: string, button: string) {
    await page.getByLabel('Next prompt').fill(text);
    await press(button);
  }
  const transcript = page.getByRole('region', { name: 'Transcript' });
  return { ...scene, page, workspace, press, send, transcript, start: sessionScreens(page).start };
}

test('an answer streams in with its plan, prompts wait in view, and it all reads offline', async () => {
  const { page, gateway, start, send, press, shows, transcript, stored } = await withAgent();
  await start('plan read edit then say Half a thou then wait');
  await transcript.locator('[aria-busy=true]').getByText('Half a thou').waitFor();
  await transcript.getByText('Under way: read').waitFor();

  await send('never mind', 'Queue');
  await page.getByText('Queued never mind').waitFor();
  expect(await accessibilityFaults(page)).toEqual([]);
  await press('Take back');
  await expect.poll(() => page.getByLabel('Next prompt').inputValue()).toBe('never mind');
  await send('what follows', 'Queue');
  await page.getByText('Queued what follows').waitFor();

  await press('Cancel turn');
  await press('Yes, cancel it');
  await shows('The turn before it was cancelled.');
  await press('Reuse text');
  await press('Send');
  await transcript.getByText('Done: what follows').waitFor();
  expect(await transcript.getByText('Half a thou', { exact: true }).count()).toBe(1);

  await expect.poll(async () => (await stored()).transcripts.at(-1)?.text).toBe('Done: what follows');
  gateway.cut();
  await page.reload();
  await shows('Done: what follows');
});

test('a picture goes with a prompt, a write shows its diff, and a looser mode is confirmed and shown', async () => {
  const { page, phone, gateway, workspace, start, send, press, shows, transcript } = await withAgent();
  await start('hello');
  await transcript.getByText('Done: hello').waitFor();

  const picker = page.getByLabel('Attach an image');
  await picker.setInputFiles({ name: 'notes.png', mimeType: 'image/png', buffer: Buffer.from('no picture') });
  await shows('cannot read notes.png as a picture');
  await picker.setInputFiles(join(projectRoot, 'docs/images/laptop.png'));
  await page.getByRole('button', { name: 'Remove image 1' }).waitFor();
  await send('write a.txt the content', 'Send');
  await phone.card('a.txt').getByText('the content').waitFor();
  const { images } = JSON.parse(gateway.seen(/POST .*\/prompt/)[0].body);
  expect(images.map(({ data }) => Buffer.from(data, 'base64').readUInt32BE(16))).toEqual([1600]);
  expect(await page.getByRole('button', { name: 'Remove image 1' }).count()).toBe(0);

  await phone.tap('a.txt', 'Approve');
  await transcript.getByText('Wrote a.txt.').waitFor();
  expect(readFileSync(join(workspace, 'a.txt'), 'utf8')).toBe('the content');

  await page.getByRole('button', { name: 'Mode: default' }).click();
  await page.getByRole('radio', { name: /acceptEdits: may act without asking/ }).check();
  await press('Use this mode');
  await shows('In this mode the agent may write and run things without asking you.');
});
