import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scriptedCommand } from '../support/acp/rig.ts';
import { isRunning } from '../support/is-running.ts';
import { runNod, startRelay } from '../support/relay-process.ts';
import { tempDir } from '../support/temp.ts';

test.runIf(process.platform === 'linux').each(['kill', 'stop'])(
  'at a %s of the relay nothing of a stubborn agent is left, and its session goes on afterwards',
  async (end) => {
    const relay = await startRelay({
      env: { NOD_TOKEN: 'secret', TOLE_SERVE_TOKEN: ' ', MODEL_KEY: 'kept' },
    });
    const workspace = tempDir();
    const command = scriptedCommand('tole', join(tempDir(), '$(sessions); kept.json'));
    const added = await runNod([
      'box',
      'add',
      '--data',
      relay.dataDir,
      '--name',
      'Mine',
      '--workspace',
      workspace,
      '--',
      ...command,
    ]);
    expect(added).toMatchObject({ code: 0, stdout: 'Added Mine, which is online.\n' });
    const { api } = await relay.pair();
    const state = async () => (await api('GET', '/api/state')).body;
    const goal = 'dig-in facts.json then write a.txt no';
    const { session } = (await api('POST', '/api/boxes/mine/sessions', { requestId: randomUUID(), goal }))
      .body;
    await expect.poll(async () => (await state()).approvals).toMatchObject([{ status: 'pending' }]);
    const { pids, env } = JSON.parse(readFileSync(join(workspace, 'facts.json'), 'utf8'));
    expect(Object.keys(env).filter((name) => /^(NOD|TOLE|MODEL)_/.test(name))).toEqual(['MODEL_KEY']);
    expect(pids.filter(isRunning)).toHaveLength(4);

    await relay[end]();
    await expect.poll(() => pids.filter(isRunning)).toEqual([]);
    await relay.start();
    expect((await state()).approvals).toMatchObject([{ status: 'withdrawn' }]);
    await api('POST', `/api/boxes/mine/sessions/${session.id}/prompt`, {
      requestId: randomUUID(),
      text: 'again',
    });
    await expect.poll(async () => (await state()).sessions[0].latest).toBe('Done: again');
    expect(existsSync(join(workspace, 'a.txt'))).toBe(false);
  },
);

test("a preset is found in the terminal's PATH, and works from a relay with another", async () => {
  const relay = await startRelay({ env: { PATH: tempDir() } });
  const [bin, workspace] = [tempDir(), tempDir()];
  const add = (...words) => runNod(['box', 'add', '--data', relay.dataDir, ...words], { env: { PATH: bin } });
  const refusal = (text) => ({ code: 2, stderr: expect.stringContaining(text) });
  const refused = await Promise.all([
    add('--acp', 'codex', '--workspace', workspace),
    add('--acp', 'codex'),
    add('--workspace', workspace, 'my-agent'),
    add('--name', 'mine', '--', 'my-agent', '--acp'),
  ]);
  expect(refused).toMatchObject(
    ['npm install -g', '--workspace DIR', 'after --', '--workspace DIR'].map(refusal),
  );

  symlinkSync('/bin/sh', join(bin, 'its-interpreter'));
  const script = `#!/usr/bin/env its-interpreter\nexec '${scriptedCommand('codex').join("' '")}'\n`;
  writeFileSync(join(bin, 'codex-acp'), script, { mode: 0o755 });
  expect((await add('--acp', ' Codex', '--workspace', workspace)).stdout).toBe(
    'Added Codex, which is online.\n',
  );
});
