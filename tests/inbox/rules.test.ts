import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { MINUTE, TOLE_URL } from '../support/rig.ts';
import { startSessionRig } from '../support/session-rig.ts';

async function withSession(options = {}) {
  const rig = await startSessionRig(options);
  const phone = rig.subscriber('approver');
  const call = (method, path, body?) => rig.settle(phone.api(method, path, body));
  const session = await rig.start('hello');
  /** Prompts, lets the turn go as far as it can, and gives what it asked. */
  async function asks(prompt: string, inSession = session) {
    await rig.prompt(inSession, prompt);
    await rig.advance(3_000);
    return rig.state().approvals.at(-1);
  }
  async function answer({ id, digest }, fields) {
    const reply = await call('POST', `/api/approvals/${id}/decision`, {
      decision: 'allow',
      digest,
      ...fields,
    });
    await rig.advance(3_000);
    return reply;
  }
  async function remember(prompt: string) {
    const approval = await asks(prompt);
    return answer(approval, { remember: approval.ruleOffers[0].id });
  }
  const rules = async () => (await call('GET', '/api/rules')).body.rules;
  return { rig, phone, session, call, asks, answer, remember, rules };
}

describe.each(['classic', 'current'])('on %s tole', (generation) => {
  test('a rule allows that exact command in that session, with no push, and History names it', async () => {
    const { rig, phone, session, call, asks, remember, rules } = await withSession({ generation });
    await remember('run npm test');
    const [rule] = await rules();
    expect(rule).toMatchObject({
      boxId: 'tole',
      sessionId: session.id,
      command: 'npm test',
      madeBy: 'Pixel',
    });
    await rig.restart();
    await rig.advance(2_000);

    const askPushes = () => phone.received.filter(({ data }) => data.type === 'ask').length;
    const before = askPushes();
    const again = await asks('run npm test');
    expect(again).toMatchObject({ status: 'approved', answeredVia: 'rule', answeredBy: 'Pixel' });
    expect([before, askPushes()]).toEqual([1, 1]);
    expect((await call('GET', `/api/approvals/${again.id}`)).body.approval.answers).toMatchObject([
      { verdict: 'allow', via: 'rule', by: 'Pixel', rule: { id: rule.id, label: 'Run npm test' } },
    ]);
    expect(rig.tole.row(again.remoteId).status).toBe('approved');

    expect((await asks('run npm test', await rig.start('another'))).status).toBe('pending');
    expect((await asks('run npm test && rm -r ~')).status).toBe('pending');
  });
});

test('a rule for edits covers a new file in the workspace, and no command', async () => {
  const { rig, asks, remember } = await withSession({ local: true });
  await remember('write a.txt hi');
  expect((await asks('write b.txt hi')).answeredVia).toBe('rule');
  expect(existsSync(join(rig.tole.workspace, 'b.txt'))).toBe(true);
  expect((await asks('run ls')).status).toBe('pending');
});

test('what no rule may cover is offered none, and waits for a person under one', async () => {
  const { rig, session, remember, answer } = await withSession({ local: true });
  await remember('write a.txt hi');
  writeFileSync(join(rig.tole.workspace, 'old.txt'), '');
  const plain = { kind: 'create_file', effect: 'adds', target: 'b', insideWorkspace: true, preview: ['+ x'] };
  const paths = [
    '.git/hooks/pre-commit',
    'a/.GIT/config',
    '.git./config',
    '.claude/settings.json',
    '.tole/config.toml',
    ...['.githooks/pre-push', '.pre-commit-config.yaml', 'lefthook.yml', '.config/git/config'],
    ...['.cursorrules', '.qwen/settings.json', '.github/copilot-instructions.md'],
  ];
  const summaries = [
    ...[...paths, '.gitignore', '.envrc', '.mcp.json', 'AGENTS.md', 'a/../../b', 'a\u202eb'].map(
      (target) => ({ target }),
    ),
    ...[{ insideWorkspace: false }, { insideWorkspace: null }, { preview: null }, { previewTruncated: true }],
    ...[{ targetTruncated: true }, { effect: 'new' }, { kind: 'new' }],
    ...[
      { kind: 'replace_file', effect: 'replaces_no_backup' },
      { kind: 'delete_file', effect: 'cannot_be_undone' },
    ],
  ];
  const rows = [
    ...summaries.map((changes) => ({ summary: { ...plain, ...changes } })),
    { tool: 'job_start', description: 'start job: sh -c echo one' },
    { tool: 'write_file', description: 'write file b' },
  ];
  for (const row of rows) {
    const approval = await rig.asked({ sessionId: session.id, ...row });
    expect([approval.status, approval.ruleOffers], JSON.stringify(row)).toEqual(['pending', undefined]);
    expect((await answer(approval, { remember: 'edits' })).status).toBe(400);
  }
  for (const target of ['b', 'src/config.ts'])
    expect((await rig.asked({ sessionId: session.id, summary: { ...plain, target } })).answeredVia).toBe(
      'rule',
    );

  await rig.relay.desk.apiFor().spend({ task: 't', tool: 'command', command: ['ls'], cents: 1 }, 0);
  expect(rig.state().approvals.at(-1)).not.toHaveProperty('ruleOffers');
});

test.each([
  ['in one request', async ({ call, rules }) => call('DELETE', `/api/rules/${(await rules())[0].id}`)],
  ['after 8 hours', ({ rig }) => rig.clock.skip(8 * 60 * MINUTE)],
  ['with its maker', ({ rig, phone }) => rig.relay.devices.revoke(phone.device.id)],
  [
    'when the policy tightens, and stays ended when it loosens',
    async ({ rig }) => {
      for (const policy of ['risky', 'off']) await rig.relay.gate.setPolicy(undefined, policy);
    },
  ],
])('a rule ends %s', async (_how, end) => {
  const scene = await withSession();
  await scene.remember('run ls');
  await end(scene);
  expect(scene.rig.relay.inbox.rules.all()).toEqual([]);
  expect((await scene.asks('run ls')).status).toBe('pending');
});

test('what needs a passkey is offered no rule', async () => {
  const { rig, asks } = await withSession();
  const { id } = await asks('run make');
  await rig.relay.gate.setPolicy(undefined, 'risky');
  expect(rig.state().approvals.find((approval) => approval.id === id)).not.toHaveProperty('ruleOffers');
});

test('an allow that the box refused makes no rule, and one that it refuses from a rule goes to a person', async () => {
  const { rig, asks, answer, remember, rules } = await withSession();
  rig.tole.fault(/decision/, { status: 403 }, { times: 1 });
  expect((await remember('run ls')).status).toBe(409);
  expect(await rules()).toEqual([]);

  await answer(rig.state().approvals.at(-1), { remember: 'command' });
  rig.tole.fault(/decision/, { status: 403 }, { times: 1 });
  expect(await asks('run ls')).toMatchObject({
    status: 'pending',
    reason: expect.stringContaining('refused'),
  });
});

test('an ended rule is not brought back by an earlier tap that the box confirms late, but is by a later one', async () => {
  const { rig, session, call, answer, rules } = await withSession({ generation: 'current' });
  const ask = () => rig.asked({ tool: 'run_command', description: 'run: make', sessionId: session.id });
  const [slow, quick] = [await ask(), await ask()];
  const confirm = rig.tole.fault(/decision$/, 'hold', { times: 1 });
  await answer(slow, { remember: 'command' });
  await answer(quick, { remember: 'command' });
  await call('DELETE', `/api/rules/${(await rules())[0].id}`);
  confirm();
  await rig.advance(3_000);
  expect([rig.relay.inbox.get(slow.id).status, await rules()]).toEqual(['approved', []]);

  await answer(await ask(), { remember: 'command' });
  expect(await rules()).toHaveLength(1);
});

test('an allow from a rule that ends before the box can be told is not sent', async () => {
  const { rig, session, remember } = await withSession();
  await remember('run npm test');
  const lift = rig.tole.fault(/decision/, { status: 429 });
  const { remoteId, status } = await rig.asked({ sessionId: session.id, tool: 'run_command' });
  expect(status).toBe('sending');
  rig.network.down.add(TOLE_URL);
  rig.relay.inbox.rules.endAll();
  lift();
  rig.network.down.clear();
  await rig.advance(MINUTE);
  expect([rig.approval(remoteId).status, rig.tole.row(remoteId).status]).toEqual(['pending', 'pending']);
});

test.each(['rm -rf build', 'git push --force', 'npm test && git reset --hard'])(
  '“%s” is marked on tole too, and offered no rule',
  async (command) => {
    const { asks, answer } = await withSession();
    const approval = await asks(`run ${command}`);
    expect([approval.subject, approval.risks]).toEqual([command, ['irreversible', 'runs_program']]);
    expect(approval).not.toHaveProperty('ruleOffers');
    expect((await answer(approval, { remember: 'command' })).status).toBe(400);
  },
);
