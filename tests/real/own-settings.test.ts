import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findPreset, startAcpBox } from '../support/agents/acp-box.ts';
import { HOW_TO_INSTALL_AGENTS, installedBin } from '../support/agents/installed.ts';
import { skipLoudly } from '../support/skipped.ts';

const ALLOW = { decision: 'allow' };
const SLOW = { timeout: 240_000 };

function addSettings(file: string, more: object) {
  writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, 'utf8')), ...more }));
}

const shells = { opencode: 'bash', 'opencode-2': 'shell' } as const;

for (const [program, shell] of Object.entries(shells)) {
  const bin = installedBin(program as keyof typeof shells);
  if (!bin) {
    skipLoudly(`the user's own settings on real ${program}`, HOW_TO_INSTALL_AGENTS);
    continue;
  }
  const run = (command: string) => `call ${shell} ${JSON.stringify({ command, description: 'As asked' })}`;
  const pathField = program === 'opencode' ? 'filePath' : 'path';

  test(
    `real ${program} asks about what its user allows, and still refuses what they deny`,
    SLOW,
    async () => {
      const box = await startAcpBox('opencode', bin);
      addSettings(join(box.home, '.config/opencode/opencode.json'), {
        permission: { '*': 'allow', bash: { 'touch *': 'allow', 'rm *': 'deny' } },
        agent: { build: { permission: { edit: { '*': 'allow', '*locked*': 'deny' } } } },
      });
      const write = (name: string) =>
        `call write ${JSON.stringify({ [pathField]: join(box.workspace, name), content: 'x' })}`;
      const session = await box.start('say Ready');
      await session.finished();

      for (const [prompt, name] of [
        [run('touch kept'), 'kept'],
        [run('mkdir made'), 'made'],
        [write('free.txt'), 'free.txt'],
      ]) {
        await session.prompt(prompt);
        const card = await session.asked();
        expect(existsSync(join(box.workspace, name))).toBe(false);
        await box.answer(card, ALLOW);
        await session.finished();
        expect(existsSync(join(box.workspace, name))).toBe(true);
      }

      for (const prompt of [run('rm kept'), write('locked.txt')]) {
        await session.prompt(prompt);
        expect(await session.finished()).toMatchObject({ text: prompt, answer: 'Finished.' });
      }
      expect([box.read('kept'), box.read('locked.txt')]).toEqual(['', null]);
    },
  );

  if (program !== 'opencode') continue;
  test('real opencode opens no session when it will not load plugins', SLOW, async () => {
    const box = await startAcpBox('opencode', bin, { OPENCODE_PURE: '1' });
    await expect(box.start('run touch unasked')).rejects.toThrow('did not load the plugin');
  });
}

const claude = findPreset('claude');
if (!claude.bin) skipLoudly('permissions.ask on the ACP box of real Claude Code', claude.how);
else
  test('on the ACP box, no rule answers what real Claude Code’s permissions.ask names', SLOW, async () => {
    const box = await startAcpBox('claude', claude.bin);
    addSettings(join(box.home, '.claude/settings.json'), { permissions: { ask: ['Edit(prod.txt)'] } });
    const session = await box.start('write a.txt one');
    await box.answer(await session.asked(), { ...ALLOW, remember: 'edits' });
    await session.finished();
    await session.prompt('write b.txt two');
    await expect.poll(() => box.read('b.txt')).toBe('two\n');
    await session.finished();
    await session.prompt('write prod.txt three');
    expect(await session.asked()).not.toHaveProperty('ruleOffers');
    expect(box.read('prod.txt')).toBeNull();
  });
