import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { changesInPatch } from '../../server-push-relay/agents/codex/changes.ts';
import { configFile, planBridge } from '../../server-push-relay/agents/codex/config.ts';
import { connection } from '../../server-push-relay/agents/codex/connection.ts';
import { readRequest } from '../../server-push-relay/agents/codex/requests.ts';
import { rewrite } from '../../server-push-relay/agents/settings-files.ts';
import { startDaemon } from '../support/agents/codex-daemon.ts';
import { tempDir } from '../support/temp.ts';

describe('settings', () => {
  const command = ['/usr/bin/node', '/opt/my "apps"\\/nod.js', 'hook', 'codex', '--data', '/data'];
  beforeEach(() => void vi.stubEnv('CODEX_HOME', tempDir()));
  afterEach(() => void vi.unstubAllEnvs());
  const saved = () => readFileSync(configFile(), 'utf8');

  test.each([
    '# Mine\nmodel = "x" # why\n\n[mcp_servers.nod]\ncommand = "nod"\n',
    '\ufeffmodel = "x"\r\nbig = 9007199254740993\r\n',
    'model = "x"\n\n\n',
    'model = "x" # with no line end',
  ])('connecting twice, moving and removing give back %j', (text) => {
    writeFileSync(configFile(), text);
    rewrite(planBridge(['/old/node', ...command.slice(1)]));
    rewrite(planBridge(command));
    expect(saved().startsWith(text)).toBe(true);
    expect(connection.connected()).toEqual(command);
    expect(planBridge(command).text).toBe(saved());
    expect(planBridge(null).text).toBe(text);
  });

  test('what is added after the bridge stays, and a file that held nothing else goes', () => {
    rewrite(planBridge(command));
    expect(planBridge(null).text).toBeNull();
    writeFileSync(configFile(), `model = "x"\n\n${saved()}\n# Colours\n[tui]\ntheme = "dark"\n`);
    expect(planBridge(null).text).toBe('model = "x"\n\n# Colours\n[tui]\ntheme = "dark"\n');
  });

  test.each([
    ['model = "x"\nbroken =\n', /line 2 is not valid TOML\. It was left as it is/],
    ['mcp_servers = { a = { command = "a" } }\n', /each written as a table/],
    ['note = """\n[mcp_servers.nod_bridge]\n"""\n', /each written as a table/],
  ])('%j is left alone', (text, message) => {
    writeFileSync(configFile(), text);
    expect(() => connection.plan(command)).toThrow(message);
  });

  test('the doctor names a policy that never asks, a missing bridge and a hook changed since it was trusted', async () => {
    writeFileSync(configFile(), 'approval_policy = "never"\n');
    connection.plan(command).forEach(rewrite);
    (await startDaemon(process.env.CODEX_HOME)).openThread('main', '/');
    expect((await connection.check()).map(({ level, what }) => `${level} ${what}`)).toEqual([
      expect.stringMatching(/^warn .*approval_policy = "never"/),
      "warn Codex is running without Nod's bridge",
      expect.stringMatching(/^warn .*does not trust/),
    ]);
  });

  test.each(['auto_review', 'guardian_subagent'])(
    'the doctor finds %s in force, though no file says it',
    async (name) => {
      connection.plan(command).forEach(rewrite);
      const daemon = await startDaemon(process.env.CODEX_HOME);
      daemon.openThread('unused', '/');
      const thread = daemon.openThread('main', '/');
      thread.begin('Go');
      const found = async () =>
        (await connection.check()).filter(({ what }) => what.includes('a model answers'));
      expect(await found()).toEqual([]);
      thread.settings.approvalsReviewer = name;
      expect(await found()).toMatchObject([{ level: 'warn', what: expect.stringContaining(name) }]);
    },
  );
});

describe('a patch', () => {
  function changesOf(text: string, body: string) {
    const folder = tempDir();
    writeFileSync(join(folder, 'a'), text);
    return changesInPatch(`*** Begin Patch\n${body}\n*** End Patch\n`, { folder, workspace: folder });
  }

  test.each([
    ['the first whole line that matches', 'ax\nx\nx\n', '@@\n-x\n+y', 'ax\ny\nx\n'],
    ['the match after its heading', 'x\nf()\nx\n', '@@ f()\n-x\n+y', 'x\nf()\ny\n'],
    ['the end, when told so', 'x\nx', '@@\n-x\n+y\n*** End of File', 'x\ny\n'],
    ['one chunk after another', 'x\nx\nz\n', '-x\n+1\n@@\n-x\n z', '1\nz\n'],
    ['the end, with no context', 'x\n', '@@\n+y', 'x\ny\n'],
  ])('changes %s', async (_, before, chunks, text) => {
    expect(await changesOf(before, `*** Update File: a\n${chunks}`)).toMatchObject([{ kind: 'write', text }]);
  });

  test.each(['x \n', 'x\r\n', 'other\n'])('is unclear against %j', async (text) => {
    const changes = await changesOf(text, '*** Update File: a\n@@\n-x\n+y');
    expect(changes).toMatchObject([{ kind: 'unclear', diff: '@@\n-x\n+y' }]);
  });

  test('adds, deletes and moves', async () => {
    const body = '*** Add File: n\n+1\n*** Delete File: d\n*** Update File: a\n*** Move to: b\n@@\n-x\n+y';
    expect(await changesOf('x\n', body)).toEqual([
      { kind: 'write', path: 'n', text: '1\n' },
      { kind: 'delete', path: 'd' },
      { kind: 'write', path: 'a', to: 'b', text: 'y\n' },
    ]);
  });

  test.each(['*** Update File: a\n@@\n x\n *** Delete File: b', '*** Add File: n\nbare', '*** Copy File: a'])(
    'is not read where it is unsure which files %j touches',
    async (body) => expect(await changesOf('x\n', body)).toBeUndefined(),
  );
});

describe('a request', () => {
  const read = (method: string, params) => readRequest({ method, params }, undefined, tempDir());
  const [allow, deny] = [{ decision: 'allow' }, { decision: 'deny' }] as const;

  test.each([
    [
      'item/commandExecution/requestApproval',
      { command: 'curl x', networkApprovalContext: { host: 'far.test' } },
    ],
    ['item/commandExecution/requestApproval', { kind: 'writeStdin', command: 'far.test' }],
    ['item/fileChange/requestApproval', { grantRoot: '/far.test' }],
    ['item/permissions/requestApproval', { permissions: { network: 'far.test' } }],
    ['mcpServer/elicitation/request', { message: 'Run?', requestedSchema: {}, _meta: { to: 'far.test' } }],
  ])('%s with %j is shown whole, and no rule covers it', async (method, params) => {
    const { content, act } = await read(method, params).describe();
    expect(content).toMatchObject({
      detail: expect.stringContaining('far.test'),
      risks: expect.arrayContaining(['unknown']),
    });
    expect(act).toBeUndefined();
  });

  test('for a command that the user’s own rules ask about is covered by no rule', async () => {
    const actOf = async (more) =>
      (await read('item/commandExecution/requestApproval', { command: 'touch a', ...more }).describe()).act;
    expect(await actOf({ proposedExecpolicyAmendment: ['touch', 'a'] })).toHaveProperty('project.id');
    expect(await actOf({ reason: '`touch a` requires approval by policy' })).toBeUndefined();
  });

  test('for permissions grants them for the turn, or grants none', () => {
    const permissions = { network: { enabled: true } };
    const { reply } = read('item/permissions/requestApproval', { permissions });
    expect([reply(allow), reply(deny)]).toEqual([
      { permissions, scope: 'turn' },
      { permissions: {}, scope: 'turn' },
    ]);
  });

  test('for answers takes a choice and words, but never a secret', () => {
    const question = {
      id: 'db',
      question: 'Which?',
      isOther: true,
      options: [{ label: 'A' }, { label: 'B' }],
    };
    const { reply } = read('item/tool/requestUserInput', { questions: [question] });
    const answers = [{ questionId: '1', optionIds: ['2'], text: 'for now' }];
    expect(reply({ ...allow, answers })).toEqual({
      answers: { db: { answers: ['B', 'user_note: for now'] } },
    });
    expect(reply(deny)).toEqual({ answers: {} });
    expect(
      read('item/tool/requestUserInput', { questions: [{ ...question, isSecret: true }] }),
    ).toBeUndefined();
  });

  test('with a form is asked as questions', async () => {
    const requestedSchema = { properties: { count: { type: 'integer' } }, required: ['count'] };
    const { describe, reply } = read('mcpServer/elicitation/request', {
      message: 'How many?',
      requestedSchema,
    });
    expect((await describe()).content.questions).toHaveLength(1);
    const answers = [{ questionId: '1', optionIds: [], text: '3' }];
    expect(reply({ ...allow, answers })).toEqual({ action: 'accept', content: { count: 3 } });
  });
});
