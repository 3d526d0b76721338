import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { accessibilityFaults } from '../support/accessibility.ts';
import { scriptedCommand } from '../support/acp/rig.ts';
import { runNod } from '../support/relay-process.ts';
import { sessionScreens } from '../support/session-scenarios.ts';
import { tempDir } from '../support/temp.ts';
import { startScene } from '../sw/scene.ts';

test('a second session gets its own worktree, goes on from its plan in a mode, and leaves its work when archived', async () => {
  const { relay, phone } = await startScene();
  const { page } = phone;
  const { press, openForm, start, shows, reaches } = sessionScreens(page);
  const repo = join(realpathSync(tempDir()), 'shop');
  mkdirSync(repo);
  const git = (...words: string[]) =>
    execFileSync('git', ['-c', 'user.name=T', '-c', 'user.email=t@example.com', ...words], { cwd: repo });
  git('init', '-q');
  git('commit', '--allow-empty', '-qm', 'First');
  const flags = ['--name', 'Scripted', '--workspace', repo, '--data', relay.dataDir];
  await relay.allowing(runNod(['box', 'add', ...flags, '--', ...scriptedCommand('claude')]));

  await start('Fix the build');
  await openForm();
  await shows('“Fix the build” is open in this checkout');
  expect(await page.getByLabel('Its own worktree').isChecked()).toBe(true);
  await page.getByLabel('Goal').fill('mode plan then propose # Tidy up');
  await press('Start session');

  await page.getByRole('button', { name: 'Send back', exact: true }).waitFor();
  await press('Choose a mode…');
  await page.getByRole('radio', { name: 'acceptEdits' }).check();
  expect(await accessibilityFaults(page)).toEqual([]);
  await phone.tap('Tidy up', 'Approve in acceptEdits');
  await shows('Approved for the mode “acceptEdits”');
  await shows('May not ask');
  await page.getByLabel('Next prompt').fill('write a.txt hi');
  await press('Send');
  await shows('Wrote a.txt.');
  const states = async () => (await phone.api('GET', '/api/state')).body.sessions.map(({ state }) => state);
  await expect.poll(states).toEqual(['idle', 'idle']);
  await reaches('Idle');

  await press('Details');
  await press('Archive');
  await shows(`kept, because it has untracked files. It is in ${repo}.worktrees`);
  expect(existsSync(join(repo, 'a.txt'))).toBe(false);
});
