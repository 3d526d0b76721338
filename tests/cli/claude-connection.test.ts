import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { connection } from '../../server-push-relay/agents/claude/connection.ts';
import { tempDir } from '../support/temp.ts';

function settingsOf(settings: object) {
  const file = join(tempDir(), 'settings.json');
  vi.stubEnv('CLAUDE_CONFIG_DIR', join(file, '..'));
  onTestFinished(() => void vi.unstubAllEnvs());
  writeFileSync(file, JSON.stringify(settings));
  return file;
}

test('the hooks go in CLAUDE_CONFIG_DIR, and no tool call waits for one unless it asks', () => {
  const file = settingsOf({ model: 'opus' });
  const command = ['/my tools/node', '/nod/nod.js', 'hook', 'claude'];
  const [rewrite] = connection.plan(command);
  expect(rewrite.file).toBe(file);
  expect(JSON.parse(rewrite.text)).toMatchObject({
    model: 'opus',
    hooks: {
      PermissionRequest: [{ hooks: [{ timeout: 86_400 }] }],
      PostToolUse: [{ hooks: [{ async: true }] }],
      PostToolUseFailure: [{ hooks: [{ async: true }] }],
    },
  });
  writeFileSync(file, rewrite.text);
  expect(connection.connected()).toEqual(command);
});

const mode = (defaultMode: string) => ({ permissions: { defaultMode } });

test.each([
  [mode('default'), []],
  [mode('plan'), []],
  [{}, [['warn', '"auto"']]],
  [mode('bypassPermissions'), [['warn', 'without asking']]],
  [{ ...mode('default'), disableAllHooks: true }, [['fail', 'no hooks']]],
])('what doctor finds in %j', async (settings, found) => {
  settingsOf(settings);
  expect(await connection.check()).toMatchObject(
    found.map(([level, what]) => ({ level, what: expect.stringContaining(what) })),
  );
});
