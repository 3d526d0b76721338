// The real agents on the files that tests/cli/obstacles.test.ts has Nod judge.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { makeHome } from '../support/agents/homes.ts';
import { HOW_TO_INSTALL_AGENTS, installedBin } from '../support/agents/installed.ts';
import { claudeCases, codexCases, settingsWith } from '../support/agents/settings-cases.ts';
import { afterTest } from '../support/cleanup.ts';
import { skipLoudly } from '../support/skipped.ts';

const SLOW = { timeout: 120_000 };
const [claude, codex] = [installedBin('claude'), installedBin('codex')];

if (!claude) skipLoudly('which settings real Claude Code drops', HOW_TO_INSTALL_AGENTS);
else
  test.each(claudeCases)('real Claude Code, given %j, is as Nod says: %s', SLOW, async (line, fault) => {
    const { home, workspace, env } = await makeHome('claude', claude);
    writeFileSync(join(home, '.claude/settings.json'), settingsWith(line, 'touch "$HOME/ran"'));
    const running = promisify(execFile)('claude', ['--init-only'], { cwd: workspace, env });
    running.child.stdin.end();
    afterTest(() => running.child.kill());
    await running;
    expect(existsSync(join(home, 'ran'))).toBe(!fault);
  });

if (!codex) skipLoudly('which settings real Codex drops', HOW_TO_INSTALL_AGENTS);
else
  test('real Codex drops the hooks that Nod says it does', SLOW, async () => {
    const { home, workspace, env } = await makeHome('codex', codex);
    const server = spawn('codex', ['app-server'], { cwd: workspace, env, stdio: ['pipe', 'pipe', 'ignore'] });
    const exited = once(server, 'exit');
    afterTest(() => server.stdin.end() && exited);
    const lines = createInterface({ input: server.stdout })[Symbol.asyncIterator]();
    async function call(method: string, params: object) {
      server.stdin.write(`${JSON.stringify({ id: method, method, params })}\n`);
      for (;;) {
        const { id, result } = JSON.parse((await lines.next()).value);
        if (id === method) return result;
      }
    }
    await call('initialize', { clientInfo: { name: 'test', version: '1' } });
    const dropped = [];
    for (const [line] of codexCases) {
      writeFileSync(join(home, '.codex/hooks.json'), settingsWith(line));
      const { data } = await call('hooks/list', { cwds: [workspace] });
      dropped.push([line, data[0].hooks.length === 0]);
    }
    expect(dropped).toEqual(codexCases.map(([line, fault]) => [line, !!fault]));
  });
