import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { connection } from '../../server-push-relay/agents/opencode/connection.ts';
import { rewrite } from '../../server-push-relay/agents/settings-files.ts';
import { afterTest } from '../support/cleanup.ts';
import { tempDir } from '../support/temp.ts';

const COMMAND = ['/usr/bin/node', '/opt/"odd" `$name`\\\n/nod.js', 'hook', 'opencode'];

function configWith(files: Record<string, string> = {}) {
  const root = tempDir();
  vi.stubEnv('XDG_CONFIG_HOME', root);
  vi.stubEnv('OPENCODE_CONFIG', undefined);
  afterTest(vi.unstubAllEnvs);
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, 'opencode', name)), { recursive: true });
    writeFileSync(join(root, 'opencode', name), text);
  }
  return join(root, 'opencode/plugins/nod.js');
}

test('the plugin is written under XDG_CONFIG_HOME, read back and removed', () => {
  const plugin = configWith();
  expect(connection.connected()).toBeUndefined();
  connection.plan(COMMAND).forEach(rewrite);
  expect(connection.connected()).toEqual(COMMAND);
  const text = readFileSync(plugin, 'utf8');
  expect(connection.plan(COMMAND)).toMatchObject([{ file: plugin, text }]);
  writeFileSync(plugin, `\ufeff${text.replaceAll('\n', '\r\n')}`);
  expect(connection.connected()).toEqual(COMMAND);
  connection.plan(null).forEach(rewrite);
  expect(existsSync(plugin)).toBe(false);
});

test("someone else's plugin of that name is neither replaced nor removed", () => {
  configWith({ 'plugins/nod.js': 'const command = ["mine"];\n' });
  expect(() => connection.plan(COMMAND)).toThrow(/nod\.js is not Nod's/);
  expect(connection.plan(null)).toEqual([]);
  expect(connection.connected()).toBeUndefined();
});

test.each([
  [undefined, 'runs commands and edits files'],
  ['allow', 'runs commands and edits files'],
  [{ bash: 'ask', edit: 'ask', '*': 'allow' }, 'runs commands and edits files'],
  [{ bash: 'ask' }, 'edits files'],
  [{ '*': 'ask', bash: { '*': 'allow', 'rm *': 'deny' } }, 'runs commands'],
  ['ask', undefined],
  [{ bash: { 'git push *': 'ask' }, edit: 'deny' }, undefined],
])('with the permissions %j, doctor warns that it: %s', async (permission, acts) => {
  configWith({ 'opencode.jsonc': `// Mine\n${JSON.stringify({ permission })}` });
  const warning = {
    level: 'warn',
    what: expect.stringContaining(`OpenCode ${acts} without asking`),
    fix: expect.stringMatching(/"bash": "ask".*opencode\.jsonc/),
  };
  expect(await connection.check()).toEqual(acts ? [warning] : []);
});

test('doctor reads the list of OpenCode 2, and asks for an earlier plugin to be written again', async () => {
  const permissions = [{ action: 'shell', resource: '*', effect: 'ask' }];
  const plugin = configWith({ 'opencode.json': JSON.stringify({ permissions }) });
  connection.plan(COMMAND).forEach(rewrite);
  const edits = { what: expect.stringContaining('OpenCode edits files without') };
  expect(await connection.check()).toMatchObject([edits]);
  writeFileSync(plugin, readFileSync(plugin, 'utf8').replace('export default', 'export const Nod ='));
  expect(await connection.check()).toMatchObject([{ fix: 'Run "nod connect opencode" again.' }, edits]);
});

test('doctor names a settings file that it cannot parse', () => {
  configWith({ 'opencode.json': '{\n"permission": }' });
  expect(connection.obstacles()).toMatchObject([
    { level: 'fail', what: expect.stringMatching(/opencode\.json: .* line 2/) },
  ]);
});
