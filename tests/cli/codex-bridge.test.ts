import { randomUUID } from 'node:crypto';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'smol-toml';
import { expect, test } from 'vitest';
import { startDaemon } from '../support/agents/codex-daemon.ts';
import { codexPhone } from '../support/agents/codex-phone.ts';
import { runNod, startRelay } from '../support/relay-process.ts';
import { tempDir } from '../support/temp.ts';

const COMMAND = 'item/commandExecution/requestApproval';
const ALLOW = { decision: 'allow' };

async function connected(version?: string) {
  const [home, workspace] = [tempDir(), tempDir()];
  const env = { HOME: home, XDG_CONFIG_HOME: home, CLAUDE_CONFIG_DIR: home, CODEX_HOME: join(home, 'codex') };
  const relay = await startRelay();
  const nod = (...words: string[]) => runNod([...words, '--data', relay.dataDir], { env });
  const [phone, daemon] = await Promise.all([
    codexPhone(relay),
    startDaemon(env.CODEX_HOME, version),
    nod('connect', 'codex', '--patience', '30'),
  ]);
  const config = parse(readFileSync(join(env.CODEX_HOME, 'config.toml'), 'utf8'));
  const { args, env: own } = config.mcp_servers.nod_bridge;
  return {
    ...{ relay, phone, daemon, workspace, nod },
    startBridge: (more = {}) => runNod(args.slice(1), { env: { HOME: home, ...own, ...more } }),
    hook(input: object | string) {
      const run = runNod(args.slice(1), { env });
      run.child.stdin.end(typeof input === 'string' ? input : JSON.stringify(input));
      return run;
    },
    command: (words: string) => ({ itemId: words, command: `/bin/bash -lc '${words}'`, cwd: workspace }),
  };
}

test('each kind of request is answered from the phone, unless the terminal is first', async () => {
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

  for (const [status, shown] of [
    ['declined', 'denied'],
    ['inProgress', 'withdrawn'],
  ]) {
    const asked = thread.ask(COMMAND, command(`echo ${status}`));
    const card = await phone.card();
    asked.inTerminal();
    thread.add({ id: `echo ${status}`, type: 'commandExecution', status }, 'item/completed');
    await expect.poll(() => phone.approval(card)).toMatchObject({ status: shown });
  }

  thread.end('completed', 'All tidy.');
  await phone.lastTurn('main', { text: 'Tidy up', status: 'answered', answer: 'All tidy.' });
  await expect.poll(() => thread.subscribers.size).toBe(0);
  thread.unload();
  await expect.poll(phone.sessions).toMatchObject([{ id: 'main', state: 'ended', folder: workspace }]);
  expect(daemon.inputsOf('turn/start')).toEqual([]);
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
  expect((await phone.prompt('main', 'And more')).body.error.code).toBe('busy');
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
  expect(card).toMatchObject({ title: 'Run make', risks: ['runs_program', 'outside_workspace'] });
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
  expect((await phone.prompt('exec', 'Go on')).body.error.message).toContain('cannot reach this session');

  daemon.openThread('resumed', workspace);
  const aside = [
    { ...bash, transcript_path: transcript('codex-tui') },
    { ...bash, session_id: 'resumed' },
    '{"a',
  ];
  const silent = { code: 0, stdout: '' };
  expect(await Promise.all(aside.map(hook))).toMatchObject([silent, silent, silent]);
  await relay.stop();
  expect(await hook(bash)).toMatchObject(silent);
});
