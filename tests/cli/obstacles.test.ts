import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { obstacles as ofClaude } from '../../server-push-relay/agents/claude/obstacles.ts';
import { obstacles as ofCodex } from '../../server-push-relay/agents/codex/obstacles.ts';
import { claudeCases, codexCases, settingsWith } from '../support/agents/settings-cases.ts';
import { tempDir } from '../support/temp.ts';

afterEach(() => void vi.unstubAllEnvs());

/** Names under `managed/` stand for the system's folder. */
function found(obstacles: typeof ofClaude, files: Record<string, string>) {
  const home = tempDir();
  for (const name of ['CLAUDE_CONFIG_DIR', 'CODEX_HOME']) vi.stubEnv(name, home);
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    writeFileSync(join(home, name), text);
  }
  return obstacles(join(home, 'managed')).map(({ level, what, fix }) => `${level} ${what}. ${fix}`);
}

const only = (part: string | null) => (part ? [expect.stringContaining(part)] : []);

test.each(claudeCases)('Claude Code’s settings with %j: %s', (line, fault) => {
  expect(found(ofClaude, { 'settings.json': settingsWith(line) })).toEqual(only(fault));
});

test.each(codexCases)('Codex’s hooks with %j: %s', (line, fault) => {
  expect(found(ofCodex, { 'hooks.json': settingsWith(line) })).toEqual(only(fault));
});

const ONLY_MANAGED = '{ "allowManagedHooksOnly": true }';
const NO_HOOKS = '{ "disableAllHooks": true }';

test.each([
  [{ 'settings.json': ' \n' }, null],
  [{ 'settings.json': '{\r\n"a": 1\r\n"b": 2 }' }, 'comma expected on line 3'],
  [{ 'settings.json': NO_HOOKS }, 'has "disableAllHooks". Take that out'],
  [{ 'settings.json': ONLY_MANAGED }, null],
  [
    { 'managed/managed-settings.json': ONLY_MANAGED },
    'managed-settings.json has "allowManagedHooksOnly". Ask',
  ],
  [{ 'managed/managed-settings.d/10.json': NO_HOOKS }, '10.json has "disableAllHooks". Ask'],
  [{ 'remote-settings.json': ONLY_MANAGED }, 'fail Claude Code runs none of your hooks'],
  [
    {
      'managed/managed-settings.json': NO_HOOKS,
      'managed/managed-settings.d/a.json': '{"disableAllHooks":false}',
    },
    null,
  ],
])('what turns Claude Code’s hooks off in %j', (files, said) => {
  expect(found(ofClaude, files)).toEqual(only(said));
});

const OFF = '[features]\nhooks = false\n';

test.each([
  [{ 'config.toml': OFF }, 'warn Codex has its hooks turned off'],
  [{ 'config.toml': 'features.codex_hooks = false' }, 'turned off'],
  [{ 'managed/config.toml': OFF }, 'managed/config.toml'],
  [{ 'managed/config.toml': OFF, 'config.toml': 'features.hooks = true' }, null],
  [{ 'managed/managed_config.toml': OFF, 'config.toml': 'features.hooks = true' }, 'managed_config.toml'],
  [{ 'managed/requirements.toml': OFF }, 'Ask whoever manages'],
  [{ 'managed/requirements.toml': 'allow_managed_hooks_only = true' }, 'runs only managed hooks'],
])('what turns Codex’s hooks off in %j', (files, said) => {
  expect(found(ofCodex, files)).toEqual(only(said));
});
