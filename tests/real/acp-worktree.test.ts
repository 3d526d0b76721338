import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { findPreset, startAcpBox } from '../support/agents/acp-box.ts';
import { afterTest } from '../support/cleanup.ts';
import { skipLoudly } from '../support/skipped.ts';

const { bin, how } = findPreset('claude');

if (!bin) skipLoudly('a plan and a worktree on real Claude Code over ACP', how);
else
  test('real Claude Code goes on from its plan in the chosen mode, in its own worktree', {
    timeout: 180_000,
  }, async () => {
    const box = await startAcpBox('claude', bin);
    const git = (...words: string[]) =>
      execFileSync('git', ['-c', 'user.name=T', '-c', 'user.email=t@example.com', ...words], {
        cwd: box.workspace,
      });
    git('commit', '--allow-empty', '-qm', 'First');
    afterTest(() => rmSync(`${box.workspace}.worktrees`, { recursive: true, force: true }));

    const session = await box.start('call ExitPlanMode {"plan":"# Tidy"}', { mode: 'plan', worktree: true });
    await box.answer(await session.asked(), { decision: 'allow', mode: 'acceptEdits' });
    await session.finished();
    await expect.poll(session.detail).toMatchObject({ session: { mode: { current: 'acceptEdits' } } });
    const { folder } = (await session.detail()).session;
    await session.prompt(`write ${relative(box.workspace, folder)}/a.txt unasked`);
    await session.finished();
    expect([readFileSync(join(folder, 'a.txt'), 'utf8'), box.read('a.txt')]).toEqual(['unasked\n', null]);
  });
