import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { applyPatch } from 'diff';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ApprovalContent } from '#protocol/approval.ts';
import { describePermission } from '../../server-push-relay/boxes/acp/permission.ts';
import { fieldLines } from '../../server-push-relay/boxes/acts/fields.ts';
import { tempDir } from '../support/temp.ts';

function workspaceWith(files = {}) {
  const workspace = tempDir();
  const at = (name: string) => join(workspace, name);
  for (const [name, content] of Object.entries<string>(files)) writeFileSync(at(name), content);
  async function card(toolCall) {
    const { content, act } = await describePermission(toolCall, { folder: workspace, workspace });
    return { ...ApprovalContent.parse(content), act };
  }
  /** What the card says that the file will hold, with nothing left unchecked. */
  async function result(name: string, toolCall) {
    const { detail, omitted } = await card({ kind: 'edit', ...toolCall });
    expect(omitted).toBeNull();
    return applyPatch(files[name] ?? '', detail, { autoConvertLineEndings: false });
  }
  const diff = (name, oldText, newText, kind?) => ({
    type: 'diff',
    path: at(name),
    oldText,
    newText,
    ...(kind && { _meta: { kind } }),
  });
  return {
    workspace,
    at,
    card,
    result,
    diff,
    locations: (...names) => names.map((name) => ({ path: at(name) })),
  };
}

const says = (text: string) => [{ type: 'content', content: { type: 'text', text } }];

describe('tole', () => {
  test('writes, edits and deletes are read from the input', async () => {
    const { card, result } = workspaceWith({ list: 'tea\nmilk\n' });
    expect(await result('list', { name: 'write_file', rawInput: { path: 'list', content: 'jam' } })).toBe(
      'jam',
    );
    const rawInput = { path: 'list', old_hash: '00ff', old_text: 'milk', new_text: '' };
    expect(await result('list', { name: 'edit_file', rawInput })).toBe('tea\n\n');
    expect(await card({ kind: 'delete', name: 'delete_file', rawInput: { path: 'list' } })).toMatchObject({
      title: 'Delete list (−2)',
      risks: ['irreversible'],
    });
  });

  test('a job keeps its quoting and says that it is one, and git is shown whole', async () => {
    const { card } = workspaceWith();
    const rawInput = { command: "sh -c 'a; b'" };
    expect(await card({ kind: 'execute', name: 'run_command', rawInput })).toMatchObject({
      subject: "sh -c 'a; b'",
      act: { kind: 'command' },
    });
    expect((await card({ kind: 'execute', name: 'job_start', rawInput })).subject).toBe(
      "background: true\n$ sh -c 'a; b'",
    );
    expect(
      await card({
        kind: 'execute',
        name: 'git',
        title: 'git commit -m Tidy',
        rawInput: { op: 'commit', message: 'Tidy' },
      }),
    ).toMatchObject({
      ...{ title: 'git commit -m Tidy', subject: 'git\nop: commit\nmessage: Tidy' },
      ...{ risks: ['runs_program', 'unknown'], act: undefined },
    });
  });
});

describe('Claude', () => {
  test('a fragment is replaced as Claude replaces it', async () => {
    const { at, result, diff } = workspaceWith({ list: 'tea\r\nmilk\r\ntea\r\n' });
    const edit = (old_string, new_string, replace_all = false) =>
      result('list', {
        rawInput: { file_path: at('list'), old_string, new_string, replace_all },
        content: [diff('list', old_string, new_string)],
      });
    expect(await edit('tea', 'a\nb', true)).toBe('a\r\nb\r\nmilk\r\na\r\nb\r\n');
    expect(await edit('milk', '')).toBe('tea\r\ntea\r\n');
    const rawInput = { file_path: at('list'), content: 'jam\n' };
    expect(await result('list', { rawInput, content: [diff('list', null, 'jam\n')] })).toBe('jam\n');
  });

  test('a command is the same whatever it is called, but not outside the sandbox', async () => {
    const { card } = workspaceWith();
    const bash = (rest) => card({ kind: 'execute', name: 'Bash', rawInput: { command: 'make', ...rest } });
    expect(await bash({ description: 'Build' })).toEqual(await bash({ description: 'Compile' }));
    expect((await bash({ dangerouslyDisableSandbox: true })).subject).toBe(
      'dangerouslyDisableSandbox: true\n$ make',
    );
  });

  test('a plan is Markdown, and a missing one is said to be missing', async () => {
    const { card } = workspaceWith();
    const exit = (rawInput) => card({ kind: 'switch_mode', name: 'ExitPlanMode', rawInput });
    const plan = '# Tidy up\n\n1. Sweep';
    expect(await exit({ plan })).toMatchObject({
      title: 'Go ahead with the plan: Tidy up',
      detail: plan,
      format: 'markdown',
      act: undefined,
    });
    expect(await exit({})).toMatchObject({
      subject: null,
      omitted: expect.stringContaining('does not show its plan'),
    });
  });
});

describe('Codex', () => {
  const patch = { kind: 'edit', title: 'Edit files' };

  test('the hunks of a file make one diff', async () => {
    const { result, diff, locations } = workspaceWith({ a: '1\n2\n3\n4\n5\n6\n' });
    const content = [diff('a', '1\n2\n', 'one\n2\n', 'update'), diff('a', '5\n6\n', '5\nsix\n', 'update')];
    expect(await result('a', { ...patch, content, locations: locations('a') })).toBe(
      'one\n2\n3\n4\n5\nsix\n',
    );
  });

  test('a patch can add, delete and move, though no diff names where a move starts', async () => {
    const { card, diff, locations } = workspaceWith({ b: 'bye\n', c: 'x\n', e: 'same\n' });
    const content = [
      diff('a', null, 'hi\n', 'add'),
      diff('b', 'bye\n', '', 'delete'),
      diff('d', 'x\n', 'y\n', 'update'),
      diff('f', '', '', 'update'),
    ];
    expect(await card({ ...patch, content, locations: locations('a', 'b', 'c', 'e') })).toMatchObject({
      ...{ title: 'Change 4 files (+2 −2)', subject: 'a\nb\nc to d\ne to f' },
      ...{ omitted: null, risks: ['irreversible'] },
    });
  });

  test('a file whose diff was left out is not passed over', async () => {
    const { card, diff, locations } = workspaceWith({ big: 'x\n' });
    for (const content of [[diff('a', null, 'hi\n', 'add')], undefined])
      expect(await card({ ...patch, content, locations: locations('a', 'big') })).toMatchObject({
        ...{ subject: 'a\nbig', omitted: expect.stringContaining('big has a change'), act: undefined },
      });
  });
});

describe('Gemini', () => {
  test('the command is the title, and its folder is in the words beside it', async () => {
    const { card, at } = workspaceWith();
    const run = (context) => card({ kind: 'execute', title: 'npm ci', content: says(context) });
    expect(await run('[current working directory /x] (Install [background])')).toMatchObject({
      subject: 'npm ci',
      act: { kind: 'command' },
    });
    expect((await run('[in web] (Install) [background]')).subject).toBe(
      `In ${at('web')}\nbackground: true\n$ npm ci`,
    );
    expect((await run('[in a] (/../..] (Install)')).subject).toContain('[in a] (/../..]');
    expect(await run('Something else')).toMatchObject({
      subject: null,
      risks: ['runs_program', 'unknown'],
      act: undefined,
    });
  });

  test('CRLF is kept, and a file that it calls deleted is emptied', async () => {
    const { card, result, diff } = workspaceWith({ a: 'x\r\ny\r\n', b: 'x\n' });
    expect(await result('a', { content: [diff('a', 'x\ny\n', 'x\nz\n', 'modify')] })).toBe('x\r\nz\r\n');
    expect(
      (await card({ kind: 'edit', title: 'Writing to b', content: [diff('b', 'x\n', '', 'delete')] })).title,
    ).toBe('Edit b (−1)');
  });
});

describe('OpenCode', () => {
  test('indentation that its diff drops comes from the input, or the card says that it is not exact', async () => {
    const { card, result, at, diff } = workspaceWith({ a: '  x\n  y\n' });
    const edit = { filepath: at('a'), diff: '@@ -1,2 +1,2 @@\n x\n-y\n+z\n' };
    expect(
      await result('a', { rawInput: { filePath: at('a'), oldString: 'y', newString: 'z', ...edit } }),
    ).toBe('  x\n  z\n');
    expect(await card({ kind: 'edit', rawInput: edit })).toMatchObject({
      detail: `--- a/a\n+++ b/a\n${edit.diff}`,
      omitted: expect.stringContaining('exactly'),
    });
    const create = (input) => ({
      kind: 'edit',
      rawInput: { filepath: at('b'), diff: '@@ -0,0 +1 @@\n+n\n', ...input },
      content: [diff('b', '', 'n\n')],
    });
    expect(await result('b', create({ filePath: at('b'), content: '  n\n' }))).toBe('  n\n');
    expect(await result('b', create({ patchText: '*** Add File: b\n+n\n' }))).toBe('n\n');
    expect((await card(create({ patchText: '*** Add File: b\n+  n\n' }))).omitted).toContain('exactly');
  });

  test('a patch can delete and move', async () => {
    const { card, at, diff } = workspaceWith({ a: 'x\n', b: 'y\n' });
    const files = [
      { filePath: at('a'), type: 'delete' },
      { filePath: at('b'), type: 'move', movePath: at('c') },
    ];
    const content = [diff('a', 'x\n', ''), diff('c', 'y\n', 'z\n')];
    expect(
      await card({ kind: 'edit', rawInput: { filepath: 'a, b', diff: '', files }, content }),
    ).toMatchObject({ subject: 'a\nb to c', risks: ['irreversible'], omitted: null });
  });

  test('a command runs in its workdir', async () => {
    const { card, at, workspace } = workspaceWith();
    const rawInput = { command: 'ls', cwd: workspace, workdir: 'web' };
    expect((await card({ kind: 'execute', rawInput })).subject).toBe(`In ${at('web')}\n$ ls`);
  });
});

test.each([
  ['fetch', 'WebFetch', { url: 'https://example.test/a', prompt: 'Sum it up' }],
  ['other', 'mcp__db__run', { command: 'vacuum' }],
  ['other', 'mcp__notes__save', { path: 'a', content: 'x' }],
  ['edit', 'append_file', { path: 'a', content: 'x', append: true }],
])('%s by %s is shown whole, and no rule covers it', async (kind, name, rawInput) => {
  expect(await workspaceWith().card({ kind, name, rawInput })).toMatchObject({
    ...{ title: `Use ${name}`, detail: `${name}\n${fieldLines(rawInput)}` },
    ...{ omitted: null, risks: ['unknown'], act: undefined },
  });
});

test('a read outside the workspace says so', async () => {
  const { card, locations } = workspaceWith();
  expect((await card({ kind: 'read', locations: locations('../a') })).risks).toEqual([
    'outside_workspace',
    'unknown',
  ]);
});

test('any call at all makes a card', async () => {
  const { card } = workspaceWith();
  const junk = fc.jsonValue({ maxDepth: 1 });
  const some = (keys: string) =>
    fc.dictionary(fc.constantFrom(...keys.split(' ')), fc.oneof(fc.constantFrom('', 'a', 'diff'), junk));
  const toolCall = fc.record(
    {
      ...{
        name: junk,
        title: junk,
        _meta: junk,
        kind: fc.constantFrom('edit', 'delete', 'execute', 'switch_mode', 7),
      },
      rawInput: fc.oneof(junk, some('command cwd path content filepath diff files plan')),
      content: fc.oneof(junk, fc.array(some('type path oldText newText content'))),
      locations: junk,
    },
    { requiredKeys: [] },
  );
  const property = fc.asyncProperty(toolCall, async (call) => (await card(call)).title !== '');
  await fc.assert(property, { seed: 11, numRuns: 400 });
});
