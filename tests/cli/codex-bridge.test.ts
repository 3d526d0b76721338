import { randomUUID } from 'node:crypto';
import { appendFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'smol-toml';
import { expect, test } from 'vitest';
import { startDaemon } from '../support/agents/codex-daemon.ts';
import { codexPhone } from '../support/agents/codex-phone.ts';
import { runNod, startRelay } from '../support/relay-process.ts';
import { tempDir } from '../support/temp.ts';

const COMMAND = 'item/commandExecution/requestApproval';
const ALLOW = { decision: 'allow' };

async function connected(version?: string, ...flags: string[]) {
  const [home, workspace] = [tempDir(), tempDir()];
  const env = { HOME: home, XDG_CONFIG_HOME: home, CLAUDE_CONFIG_DIR: home, CODEX_HOME: join(home, 'codex') };
  const relay = await startRelay();
  const nod = (...words: string[]) => runNod([...words, '--data', relay.dataDir], { env });
  const [phone, daemon] = await Promise.all([
    codexPhone(relay),
    startDaemon(env.CODEX_HOME, version),
    nod('connect', 'codex', '--patience', '30', ...flags),
  ]);
  const config = parse(readFileSync(join(env.CODEX_HOME, 'config.toml'), 'utf8'));
  const { env: own, env_vars: named } = config.mcp_servers.nod_bridge;
  const passedOn = Object.fromEntries(Object.entries(env).filter(([name]) => named.includes(name)));
  const saved = JSON.parse(readFileSync(join(home, '.local/state/nod-launcher/codex.json'), 'utf8'));
  const args = ['hook', 'codex', ...saved];
  // What Codex runs has no node_modules beside it.
  const copies = join(home, '.local/state/nod-launcher/copies');
  const program = readdirSync(copies).map((build) => join(copies, build, 'nod.js'));
  return {
    ...{ relay, phone, daemon, workspace, nod },
    followers: () => readdirSync(join(env.CODEX_HOME, 'nod-sessions')),
    startBridge: (more = {}) => runNod(args, { env: { HOME: home, ...passedOn, ...own, ...more }, program }),
    hook(input: object | string) {
      const run = runNod(args, { env, program });
      run.child.stdin.end(typeof input === 'string' ? input : JSON.stringify(input));
      return run;
    },
    command: (words: string) => ({ itemId: words, command: `/bin/bash -lc '${words}'`, cwd: workspace }),
  };
}

test('each kind of request is answered from the phone', async () => {
  const { phone, daemon, workspace, startBridge, command } = await connected();
  writeFileSync(join(workspace, 'a.txt'), 'one\ntwo\n');
  daemon.openThread('title', workspace, { ephemeral: true }).begin('Make up a title');
  const thread = daemon.openThread('main', workspace);
  thread.begin('Tidy up');
  const changes = [
    { path: join(workspace, 'a.txt'), kind: { type: 'update' }, diff: '@@ -2 +2 @@\n-two\n+2\n' },
  ];
  thread.add({ id: 'edit', type: 'fileChange', status: 'inProgress', changes });
  const edited = thread.ask('item/fileChange/requestApproval', { itemId: 'edit', grantRoot: null });
  startBridge();

  const edit = await phone.card();
  expect(edit).toMatchObject({ title: 'Edit a.txt (+1 −1)', omitted: null, sessionId: 'main' });
  thread.add({ id: 'other', type: 'commandExecution', status: 'declined' }, 'item/completed');
  await phone.answer(edit, ALLOW);
  expect(await edited).toEqual({ decision: 'accept' });
  await expect.poll(() => phone.approval(edit)).toMatchObject({ status: 'approved' });

  const denied = thread.ask(COMMAND, command('rm -r build'));
  const removal = await phone.card();
  expect(removal.title).toBe('Run rm -r build');
  await phone.answer(removal, { decision: 'deny', note: 'Keep it.' });
  expect(await denied).toEqual({ decision: 'decline' });

  const redirected = thread.ask(COMMAND, command('make clean'));
  const { id, digest } = await phone.card();
  const redirect = { digest, requestId: randomUUID(), text: 'Build instead.' };
  expect((await phone.api('POST', `/api/approvals/${id}/redirect`, redirect)).status).toBeLessThan(300);
  expect(await redirected).toEqual({ decision: 'decline' });
  expect(daemon.inputsOf('turn/steer')).toEqual(['Keep it.', 'Build instead.']);

  thread.end('completed', 'All tidy.');
  await phone.lastTurn('main', { text: 'Tidy up', status: 'answered', answer: 'All tidy.' });
  await expect.poll(() => thread.subscribers.size).toBe(0);
  thread.unload();
  await expect.poll(phone.sessions).toMatchObject([{ id: 'main', state: 'ended', folder: workspace }]);
  expect(daemon.inputsOf('turn/start')).toEqual([]);
});

test('a thread is mirrored as it is written, and takes a prompt during a turn', async () => {
  const { phone, daemon, workspace, startBridge, command } = await connected();
  const thread = daemon.openThread('main', workspace);
  thread.begin('Fix the tests');
  startBridge();
  await expect.poll(() => thread.subscribers.size).toBe(1);

  const run = { id: 'test', type: 'commandExecution', command: "/bin/bash -lc 'npm test'" };
  const aggregatedOutput = `start\n${'passing\n'.repeat(100_000)}1 failed\n`;
  thread.add({ ...run, status: 'inProgress' });
  thread.add({ ...run, status: 'failed', exitCode: 1, aggregatedOutput }, 'item/completed');
  thread.tell('turn/plan/updated', { plan: [{ step: 'Clean', status: 'inProgress' }] });
  thread.add({ id: 'words', type: 'agentMessage', text: '' });
  for (const delta of ['The cache', ' is stale'])
    thread.tell('item/agentMessage/delta', { itemId: 'words', delta });
  await expect.poll(async () => (await phone.transcript('main')).streaming?.text).toBe('The cache is stale');

  expect((await phone.steer('main', 'Then clear it')).status).toBeLessThan(300);
  thread.ask(COMMAND, { ...command('rm -r .cache'), reason: 'Clears it' });
  const card = await phone.card();
  expect(card.why).toBe('Clears it\nThe cache is stale');
  await phone.answer(card, { decision: 'deny', note: 'Leave it.' });
  thread.tell('thread/name/updated', { threadName: 'Stale cache' });
  thread.tell('thread/tokenUsage/updated', {
    tokenUsage: { total: { inputTokens: 70, outputTokens: 5 }, last: {} },
  });
  thread.end('completed', 'Left.');
  await phone.lastTurn('main', { text: 'Then clear it', by: 'Test device', status: 'read' });
  await expect
    .poll(() => phone.lines('main', /^(user|assistant|call|result|plan)$/))
    .toEqual([
      'user: Fix the tests',
      'call: npm test',
      expect.stringMatching(/^result: start\n.*1 failed\nExit code 1$/s),
      'plan: Clean',
      'assistant: The cache is stale',
      'call: rm -r .cache',
      'assistant: Left.',
    ]);
  expect(await phone.lines('main', /steer/)).toEqual(['steer: Then clear it']);
  expect(await phone.detail('main')).toMatchObject({
    session: { title: 'Stale cache' },
    usage: { model: 'gpt', promptTokens: 70, completionTokens: 5 },
  });

  // Changed in the terminal while Nod was not subscribed.
  await expect.poll(() => thread.subscribers.size).toBe(0);
  thread.settings.approvalPolicy = 'never';
  expect(JSON.stringify((await phone.prompt('main', 'Go on')).body)).toContain('no longer asks');
  expect(daemon.inputsOf('turn/start')).toEqual([]);
});

test('what the keyboard answered is read from what Codex does, and corrected', async () => {
  const { phone, daemon, workspace, startBridge, command } = await connected();
  const thread = daemon.openThread('main', workspace);
  thread.begin('Work');
  startBridge();
  const ends = (id: string, status: string) =>
    thread.add({ id, type: 'commandExecution', status }, 'item/completed');
  const recorded = (card, approval: object) =>
    expect.poll(() => phone.approval(card)).toMatchObject(approval);
  async function answeredThere(method: string, params: object) {
    const asked = thread.ask(method, params);
    const card = await phone.card();
    asked.inTerminal();
    return card;
  }

  for (const [itemStatus, status] of [
    ['declined', 'denied'],
    ['failed', 'approved'],
  ]) {
    const card = await answeredThere(COMMAND, command(itemStatus));
    ends(itemStatus, itemStatus);
    await recorded(card, { status });
  }

  const slow = await answeredThere(COMMAND, command('sleep 60'));
  await recorded(slow, { status: 'approved' });
  ends('sleep 60', 'declined');
  await recorded(slow, { status: 'denied' });

  // The terminal's No crossed the phone's Yes.
  const crossed = thread.ask(COMMAND, command('rm -r src'));
  const removal = await phone.card();
  await phone.answer(removal, ALLOW);
  await crossed;
  ends('rm -r src', 'declined');
  await recorded(removal, { status: 'denied' });

  const questions = [
    { id: 'db', question: 'Which?', isOther: true, options: [{ label: 'A' }, { label: 'B' }] },
  ];
  const question = await answeredThere('item/tool/requestUserInput', { itemId: 'ask', questions });
  await recorded(question, { status: 'withdrawn' });
  const output = JSON.stringify({ answers: { db: { answers: ['B', 'user_note: for now'] } } });
  thread.record({ type: 'function_call_output', call_id: 'ask', output });
  thread.add({ id: 'next', type: 'agentMessage', text: '' });
  await recorded(question, {
    status: 'approved',
    answers: [{ inTerminal: true, answers: [{ questionId: '1', optionIds: ['2'], text: 'for now' }] }],
  });

  thread.add({ id: 'edit', type: 'fileChange', changes: [{ path: 'a', kind: { type: 'add' }, diff: '1' }] });
  const edit = await answeredThere('item/fileChange/requestApproval', { itemId: 'edit' });
  thread.end('interrupted');
  await recorded(edit, { status: 'denied' });

  // Codex declines what waits when a turn is stopped, though nobody said No.
  thread.begin('Again');
  thread.ask(COMMAND, command('make'));
  const stopped = await phone.card();
  ends('make', 'declined');
  thread.end('interrupted');
  await recorded(stopped, { status: 'withdrawn' });
});

test('a plan is a card that can be sent back, approved, or answered in the terminal', async () => {
  const { phone, daemon, workspace, startBridge } = await connected();
  const thread = daemon.openThread('main', workspace);
  function propose(text: string) {
    thread.add({ id: text, type: 'plan', text }, 'item/completed');
    thread.end('completed');
    return phone.card();
  }
  const recorded = (card, approval: object) =>
    expect.poll(() => phone.approval(card)).toMatchObject(approval);
  thread.begin('Plan it');
  startBridge();

  const first = await propose('# Rewrite all');
  expect(first.detail).toContain('# Rewrite all');
  await phone.answer(first, { decision: 'deny', note: 'Less.' });
  await recorded(first, { status: 'denied', answeredBy: 'Test device' });
  const second = await propose('# Rewrite some');
  await phone.answer(second, ALLOW);
  await recorded(second, { status: 'approved', answeredBy: 'Test device' });
  expect(daemon.inputsOf('turn/start')).toEqual(['Less.', 'Implement the plan.']);
  const modes = daemon.calls
    .filter(({ method }) => method === 'turn/start')
    .map(({ params }) => params.collaborationMode?.mode);
  expect(modes).toEqual([undefined, 'default']);

  for (const [typed, status] of [
    ['Implement the plan.', 'approved'],
    ['Think again', 'withdrawn'],
  ]) {
    const card = await propose(`# To be ${status}`);
    thread.begin(typed);
    await recorded(card, { status });
  }
});

test('with --no-conversation, cards come with no word of it', async () => {
  const { phone, daemon, workspace, startBridge, command } = await connected(undefined, '--no-conversation');
  const thread = daemon.openThread('main', workspace);
  thread.begin('A private wish');
  thread.add({ id: 'words', type: 'agentMessage', text: 'A private reply' }, 'item/completed');
  thread.ask(COMMAND, command('make'));
  startBridge();
  const seen = [await phone.card(), await phone.detail('main'), await phone.transcript('main')];
  expect(seen[0].title).toBe('Run make');
  expect(JSON.stringify(seen)).not.toContain('private');
});

test('a session outside the daemon is followed in its file, and says when it waits', async () => {
  const { phone, workspace, hook, followers } = await connected();
  const transcript_path = join(tempDir(), 'rollout.jsonl');
  const record = (payload: object, type = 'event_msg') =>
    appendFileSync(transcript_path, `${JSON.stringify({ type, payload })}\n`);
  const done = (item: object, turn_id = 'now') => record({ type: 'item_completed', turn_id, item });
  const fire = (hook_event_name: string) =>
    hook({ hook_event_name, session_id: 'own', turn_id: 'now', transcript_path, cwd: workspace });
  const stands = (session: object) => expect.poll(() => phone.session('own')).toMatchObject(session);
  record({ originator: 'codex-tui', cwd: workspace }, 'session_meta');
  done({ type: 'UserMessage', id: 'old', content: [{ text: 'Long ago' }] }, 'before');
  record({ type: 'task_started', turn_id: 'now' });
  await fire('UserPromptSubmit');
  await fire('UserPromptSubmit');
  expect(followers()).toHaveLength(1);
  done({ type: 'UserMessage', id: 'user', content: [{ text: 'Build it' }] });
  record({ type: 'function_call', name: 'exec_command', call_id: 'make', arguments: '{"cmd":"make"}' });
  await stands({ state: 'running' });
  expect(await fire('PermissionRequest')).toMatchObject({ code: 0, stdout: '' });
  await stands({ state: 'needs_you', stuck: 'Codex asks for approval.' });
  await stands({ noPrompt: 'own_server' });

  done({
    type: 'CommandExecution',
    id: 'make',
    status: 'failed',
    aggregated_output: 'No rule\n',
    exit_code: 2,
  });
  record({ type: 'function_call_output', call_id: 'make', output: 'No rule' });
  await stands({ state: 'running' });
  record({
    type: 'function_call',
    name: 'request_user_input',
    call_id: 'ask',
    arguments: '{"questions":[{"question":"Add one?"}]}',
  });
  await stands({ stuck: 'Codex asks a question.' });
  record({ type: 'function_call_output', call_id: 'ask', output: '{"answers":{"add":{"answers":["Yes"]}}}' });
  done({ type: 'Plan', id: 'plan', text: '# Add a rule' });
  // A line can be read when only part of it has been written.
  const end = `${JSON.stringify({ type: 'event_msg', payload: { type: 'task_complete', turn_id: 'now' } })}\n`;
  appendFileSync(transcript_path, end.slice(0, 20));
  await stands({ state: 'running' });
  appendFileSync(transcript_path, end.slice(20));
  await stands({ stuck: 'Codex asks whether to implement its plan.' });

  await fire('SessionEnd');
  await stands({ state: 'ended' });
  await expect.poll(followers).toEqual([]);
  expect(await phone.lines('own')).toEqual([
    'user: Build it',
    'call: make',
    'result: No rule\nExit code 2',
    'call: Add one?',
    'result: Yes',
    'assistant: # Add a rule',
  ]);
});

test('one bridge serves at a time, takes prompts and cancels, outlasts the relay, and stops when removed', async () => {
  const { relay, phone, daemon, workspace, nod, startBridge, command } = await connected();
  const thread = daemon.openThread('main', workspace);
  const first = startBridge();
  await expect.poll(phone.sessions).toMatchObject([{ id: 'main', state: 'idle' }]);
  startBridge();

  const requestId = randomUUID();
  await expect.poll(async () => (await phone.prompt('main', 'Go on', requestId)).status).toBeLessThan(300);
  expect((await phone.prompt('main', 'Go on', requestId)).status).toBeLessThan(300);
  expect(daemon.inputsOf('turn/start')).toEqual(['Go on']);

  const asked = thread.ask(COMMAND, command('make'));
  const before = await phone.card();
  expect(daemon.clients()).toBe(1);
  first.child.kill('SIGTERM');
  await expect.poll(() => phone.approval(before)).toMatchObject({ status: 'withdrawn' });
  await phone.answer(await phone.card(), ALLOW);
  expect(await asked).toEqual({ decision: 'accept' });
  expect((await phone.cancel('main')).status).toBeLessThan(300);
  await phone.lastTurn('main', { status: 'cancelled' });
  expect((await phone.detail('main')).turns).toMatchObject([{ text: 'Go on', by: 'Test device' }]);

  thread.begin('Alone');
  await phone.lastTurn('main', { text: 'Alone', status: 'running' });
  await relay.stop();
  thread.end('completed', 'Done alone.');
  await relay.start();
  await phone.lastTurn('main', { text: 'Alone', answer: 'Done alone.' });

  expect(await phone.lines('main')).toEqual([
    'user: Go on',
    'call: make',
    'user: Alone',
    'assistant: Done alone.',
  ]);

  await nod('connect', 'codex', '--remove');
  await expect.poll(phone.sessions).toMatchObject([{ state: 'ended' }]);
  await expect.poll(daemon.clients).toBe(0);
});

test('a daemon that is too old is refused, and a bridge under a box only greets Codex', async () => {
  const { daemon, nod, startBridge } = await connected('0.99.0');
  const tooOld = 'is version 0.99.0, and Nod needs 0.177 or later';
  const [bridge, boxed] = [startBridge(), startBridge({ STARTED_BY_NOD: '1' })];
  boxed.child.stdin.end(`${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/list' })}\n`);
  expect(await nod('doctor')).toMatchObject({ code: 1, stdout: expect.stringContaining(tooOld) });
  await expect.poll(bridge.output).toContain(tooOld);
  expect(await boxed).toMatchObject({ code: 0, stdout: expect.stringContaining('"tools":[]'), stderr: '' });
  await expect.poll(daemon.clients).toBe(0);
});

test('the hook asks for codex exec, and steps aside for everything else', async () => {
  const { relay, phone, daemon, workspace, hook } = await connected();
  function transcript(originator: string) {
    const file = join(tempDir(), 'rollout.jsonl');
    writeFileSync(file, `${JSON.stringify({ payload: { originator, cwd: workspace } })}\n`);
    return file;
  }
  const transcript_path = transcript('codex_exec');
  const record = (payload: object) => appendFileSync(transcript_path, `${JSON.stringify({ payload })}\n`);
  const base = { hook_event_name: 'PermissionRequest', session_id: 'exec', transcript_path, cwd: workspace };
  const bash = { ...base, tool_name: 'Bash', tool_input: { command: 'make', description: 'Build' } };
  const decisionOf = async (run) => JSON.parse((await run).stdout).hookSpecificOutput.decision;

  const elsewhere = hook({ ...bash, cwd: tempDir() });
  const card = await phone.card();
  expect(card).toMatchObject({
    title: 'Run make',
    risks: ['runs_program', 'outside_workspace'],
    why: 'Build',
  });
  await phone.answer(card, { decision: 'deny', note: 'Not there.' });
  expect(await decisionOf(elsewhere)).toEqual({ behavior: 'deny', message: 'Not there.' });

  const patch = '*** Begin Patch\n*** Add File: new.txt\n+hello\n*** End Patch';
  for (const [call, title] of [
    [{ type: 'custom_tool_call', name: 'apply_patch', input: patch }, 'Create new.txt (+1)'],
    [
      { type: 'function_call', name: 'exec_command', arguments: `cd sub && apply_patch ${patch}` },
      'Use apply_patch',
    ],
  ] as const) {
    record({ ...call, call_id: title });
    const run = hook({ ...base, tool_name: 'apply_patch', tool_input: { command: patch } });
    const shown = await phone.card();
    expect(shown.title).toBe(title);
    await phone.answer(shown, ALLOW);
    expect(await decisionOf(run)).toEqual({ behavior: 'allow' });
    record({ type: `${call.type}_output`, call_id: title });
  }

  daemon.openThread('resumed', workspace);
  const aside = [
    { ...bash, transcript_path: transcript('codex-tui') },
    { ...bash, session_id: 'resumed' },
    '{"a',
  ];
  const silent = { code: 0, stdout: '' };
  expect(await Promise.all(aside.map(hook))).toMatchObject([silent, silent, silent]);
  await relay.stop();
  rmSync(join(relay.dataDir, 'nod.db'));
  expect(await hook(bash)).toMatchObject(silent);
});
