import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { connection } from '../../server-push-relay/agents/claude/connection.ts';
import { rewrite } from '../../server-push-relay/agents/settings-files.ts';
import { tempDir } from '../support/temp.ts';

function settingsOf(settings: object) {
  const file = join(tempDir(), 'settings.json');
  vi.stubEnv('CLAUDE_CONFIG_DIR', join(file, '..'));
  onTestFinished(() => void vi.unstubAllEnvs());
  writeFileSync(file, JSON.stringify(settings));
  return file;
}

const COMMAND = ['/my tools/node', '/nod/nod.js', 'hook', 'claude', '--conversation'];
const apply = (command: string[] | null) => connection.plan(command).forEach(rewrite);

test('connecting again replaces the hook of every event with the mod, and removing leaves nothing', async () => {
  const earlier = [{ hooks: [{ type: 'command', command: 'node /nod/nod.js hook claude' }] }];
  const file = settingsOf({
    ...mode('default'),
    hooks: { PermissionRequest: earlier, PostToolUse: earlier, Stop: earlier },
  });
  const settings = () => JSON.parse(readFileSync(file, 'utf8'));
  expect(await connection.check()).toMatchObject([
    { level: 'warn', what: expect.stringMatching(/mod.* missing/) },
  ]);

  apply(COMMAND);
  expect(Object.keys(settings().hooks)).toEqual([
    'PermissionRequest',
    'SessionStart',
    'Notification',
    'SessionEnd',
  ]);
  expect(settings().hooks.PermissionRequest).toMatchObject([{ hooks: [{ timeout: 86_400 }] }]);
  expect(readFileSync(join(file, '../skills/nod/hooks/nod.js'), 'utf8')).toContain(JSON.stringify(COMMAND));
  expect(connection.connected()).toEqual(COMMAND);
  expect(await connection.check()).toEqual([]);

  apply(null);
  expect(settings()).toEqual(mode('default'));
  expect(readdirSync(join(file, '../skills'))).toEqual([]);
});

test('a skill of the user’s own that is called nod is left alone', () => {
  const folder = join(settingsOf({}), '../skills/nod');
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'SKILL.md'), 'Mine');
  expect(() => apply(COMMAND)).toThrow(/is not Nod's/);
  apply(null);
  expect(readdirSync(folder)).toEqual(['SKILL.md']);
});

const mode = (defaultMode: string) => ({ permissions: { defaultMode } });

test.each([
  [mode('default'), []],
  [mode('plan'), []],
  [{}, [['warn', '"auto"']]],
  [mode('bypassPermissions'), [['warn', 'without asking']]],
  [{ ...mode('default'), enabledPlugins: { 'nod@skills-dir': false } }, [['warn', 'turned off']]],
])('what doctor finds in %j', async (settings, found) => {
  settingsOf(settings);
  expect(await connection.check()).toMatchObject(
    found.map(([level, what]) => ({ level, what: expect.stringContaining(what) })),
  );
});
