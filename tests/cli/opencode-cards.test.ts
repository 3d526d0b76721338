import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createTwoFilesPatch } from 'diff';
import { expect, test } from 'vitest';
import { patchedText } from '../../server-push-relay/agents/opencode/patch.ts';
import { callOf } from '../../server-push-relay/agents/opencode/permission.ts';
import { PermissionAsked } from '../../server-push-relay/agents/opencode/wire.ts';
import { describeAct } from '../../server-push-relay/boxes/acts/describe.ts';
import { tempDir } from '../support/temp.ts';

/** OpenCode's diff, without the indentation that its lines share. */
function diffOf(before: string, after: string) {
  const lines = createTwoFilesPatch('file', 'file', before, after).split('\n');
  const isText = (line: string) => /^(?!\+\+\+|---)[-+ ]/.test(line);
  const indents = lines.filter(isText).map((line) => line.slice(1).search(/\S/));
  const cut = Math.min(...indents.filter((indent) => indent >= 0));
  return lines.map((line) => (isText(line) ? line[0] + line.slice(1 + cut) : line)).join('\n');
}

function workspaceWith(files: Record<string, string> = {}) {
  const folder = tempDir();
  const place = { folder, workspace: folder };
  const path = (name: string) => join(folder, name);
  for (const [name, text] of Object.entries(files)) writeFileSync(path(name), text);
  const call = (asked: object) => callOf(PermissionAsked.parse({ id: 'p', sessionID: 's', ...asked }), place);
  return { path, place, call, card: async (asked: object) => describeAct(await call(asked), place) };
}

const changed = ({ content }) => content.detail.split('\n').filter((line) => /^[+-](?![+-]{2} )/.test(line));

test('a command shows its folder, and is only for review when its input is missing or is of another call', async () => {
  const { card } = workspaceWith();
  const asked = { permission: 'bash', metadata: { command: 'make' } };
  const call = { tool: 'bash', input: { command: 'make', workdir: '/', description: 'Build' } };
  expect(await card({ ...asked, call })).toMatchObject({
    content: { detail: 'In /\n$ make', risks: ['runs_program', 'outside_workspace'] },
    act: { kind: 'command' },
  });
  for (const other of [null, { tool: 'bash', input: { command: 'ls' } }]) {
    const { content, act } = await card({ ...asked, call: other });
    expect(content).toMatchObject({
      detail: expect.stringContaining('make'),
      risks: ['runs_program', 'unknown'],
    });
    expect(act).toBeUndefined();
  }
});

test('an edit keeps its indentation, and shows what it would undo once its file has changed', async () => {
  const { path, place, call } = workspaceWith({ a: '    one\n    two\n' });
  const edit = await call({
    permission: 'edit',
    metadata: { filepath: path('a'), diff: diffOf('    one\n    two\n', '    one\n    2\n') },
    call: { tool: 'edit', input: { filePath: 'a', oldString: 'two', newString: '2' } },
  });
  const first = await describeAct(edit, place);
  expect(changed(first)).toEqual(['-    two', '+    2']);
  expect(first.act).toMatchObject({ kind: 'edit', paths: ['a'] });
  writeFileSync(path('a'), '    one\n    two\nmine\n');
  const second = await describeAct(edit, place);
  expect(changed(second)).toContain('-mine');
  expect(second.act).toBeUndefined();
});

test.each([
  ['a near match', { filePath: 'a', oldString: 'two ', newString: '2' }],
  [
    'a pattern that replaceAll expands',
    { filePath: 'a', oldString: 'two', newString: '$&', replaceAll: true },
  ],
  ["another file's input", { filePath: 'b', content: 'other' }],
  ['no input', undefined],
])("an edit with %s shows OpenCode's own diff, says so, and is covered by no rule", async (_what, input) => {
  const { path, card } = workspaceWith({ a: 'two\n' });
  const metadata = { filepath: path('a'), diff: diffOf('two\n', 'real\n') };
  const shown = await card({ permission: 'edit', metadata, call: input && { tool: 'edit', input } });
  expect(changed(shown)).toEqual(['-two', '+real']);
  expect(shown.content.omitted).toContain('the agent’s own account');
  expect(shown.act).toBeUndefined();
});

test('a patch shows what it adds, moves and deletes, with the indentation put back', async () => {
  const { path, card } = workspaceWith({ old: '\tone\n\ttwo\n', gone: 'bye\n' });
  const patchText = `*** Begin Patch
*** Add File: new
+    deep
*** Update File: old
*** Move to: moved
@@
-two
+\t\t2
*** Delete File: gone
*** End Patch`;
  const moved = diffOf('\tone\n\ttwo\n', '\tone\n\t\t2\n');
  const files = [
    { filePath: path('new'), type: 'add', patch: diffOf('', '    deep\n') },
    { filePath: path('old'), type: 'move', patch: moved, movePath: path('moved') },
    { filePath: path('gone'), type: 'delete', patch: diffOf('bye\n', '') },
  ];
  const shown = await card({
    permission: 'edit',
    metadata: { filepath: 'new, old, gone', diff: '', files },
    call: { tool: 'apply_patch', input: { patchText } },
  });
  expect(changed(shown)).toEqual(['+    deep', '-\ttwo', '+\t\t2', '-bye']);
  expect(shown).toMatchObject({
    content: { omitted: null, risks: ['irreversible'] },
    act: { paths: ['new', 'old', 'moved', 'gone'] },
  });
});

test('a patch is not guessed at when it fits its diff in two ways, or in none', () => {
  expect(patchedText('', diffOf('', '  x\n'), '+  x')).toBe('  x\n');
  expect(patchedText('', diffOf('', '  x\n'), '+  x\n+    x')).toBeUndefined();
  expect(patchedText('other\n', diffOf('a\n', 'b\n'), '-a\n+b')).toBeUndefined();
  expect(patchedText('a\n', 'no diff', '-a\n+b')).toBeUndefined();
});

test('any other permission is shown whole, with the call that wants it', async () => {
  const { card } = workspaceWith();
  const outside = await card({
    permission: 'external_directory',
    patterns: ['/srv/*'],
    metadata: { filepath: '/srv/a' },
    call: { tool: 'write', input: { filePath: '/srv/a', content: 'the text' } },
  });
  expect(outside.content).toMatchObject({
    title: 'Reach outside the project: /srv/*',
    detail: expect.stringContaining('the text'),
    risks: ['outside_workspace', 'unknown'],
  });
  const unknown = await card({
    permission: 'db_drop',
    patterns: ['*'],
    call: { tool: 'db_drop', input: { table: 'users' } },
  });
  expect(unknown.content).toMatchObject({ title: 'Use db_drop', detail: expect.stringContaining('users') });
  expect([outside.act, unknown.act]).toEqual([undefined, undefined]);
});
