import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { hookCommandIn, planHooks, readSettings } from '../../server-push-relay/agents/hook-settings.ts';
import { tempDir } from '../support/temp.ts';

const COMMAND = ['/opt/my node/node', "/home/o'neil/$HOME/nod.js", 'hook', 'claude', '--data', '/a"b\\c'];
const EVENTS = { PermissionRequest: { timeout: 60 }, Stop: { async: true } };

function settings(text: string) {
  const file = join(tempDir(), 'settings.json');
  writeFileSync(file, text);
  function change(command: string[] | null) {
    const { text } = planHooks(file, EVENTS, command);
    writeFileSync(file, text);
    return text;
  }
  return { file, change };
}

const THEIRS = '{ "hooks": [{ "type": "command", "command": "say done" }] }';

test.each([
  ['comments', '// mine\n{\n  /* a */ "model": "x" // b\n  // c\n}\n'],
  ['other hooks', `{\n  "hooks": {\n    "Stop": [\n      ${THEIRS} // loud\n    ]\n  }\n}\n`],
  ['tabs, CRLF and a byte order mark', '\ufeff{\r\n\t"a": { "b": 1 }\r\n}\r\n'],
  ['a trailing comma', '{\n    "a": 1,\n}'],
  ['one line', `{"hooks":{"Stop":[${THEIRS}]},"a":12345678901234567890}`],
  ['nothing but a comment', '{\n  // later\n}\n'],
])('settings with %s gain the hooks once, and are the same again after removal', (_name, text) => {
  const { file, change } = settings(text);
  const connected = change(COMMAND);
  expect(hookCommandIn(file)).toEqual(COMMAND);
  expect(readSettings(file).hooks.Stop.at(-1).hooks).toMatchObject([{ type: 'command', async: true }]);
  expect(change(COMMAND)).toBe(connected);
  change(['/moved/node', ...COMMAND.slice(1)]);
  expect(readSettings(file).hooks.PermissionRequest).toHaveLength(1);
  expect(change(null)).toBe(text);
});

test('a hook that shares a group with Nod stays', () => {
  const group = { matcher: 'Bash', hooks: [{ command: 'nod hook claude' }, { command: 'audit' }] };
  const { change } = settings(JSON.stringify({ hooks: { Stop: [group] } }));
  expect(JSON.parse(change(null))).toEqual({
    hooks: { Stop: [{ ...group, hooks: [{ command: 'audit' }] }] },
  });
});

test.each([
  ['{\n  "a": 1\n  "b": 2\n}', /comma expected on line 3/],
  ['[]', /not a JSON object/],
  ['{"hooks": []}', /"hooks" is not an object/],
  ['{"hooks": {"Stop": {}}}', /"hooks.Stop" is not a list/],
])('%j is refused with the cause', (text, cause) => {
  expect(() => settings(text).change(COMMAND)).toThrow(cause);
});

test('any other settings survive connecting and removal, however they are laid out', () => {
  const others = fc.dictionary(fc.stringMatching(/^[a-g]{1,4}$/), fc.jsonValue({ maxDepth: 2 }), {
    minKeys: 1,
  });
  fc.assert(
    fc.property(others, fc.constantFrom('', ' ', '\t', '    '), (value, indent) => {
      const text = JSON.stringify(value, null, indent);
      const { change } = settings(text);
      const { hooks, ...rest } = JSON.parse(change(COMMAND));
      expect([rest, Object.keys(hooks)]).toEqual([JSON.parse(text), Object.keys(EVENTS)]);
      expect(change(null)).toBe(text);
    }),
    { seed: 1, numRuns: 60 },
  );
});
