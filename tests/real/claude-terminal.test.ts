import { execFile, execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import { expect, onTestFailed, test } from 'vitest';
import { makeHome } from '../support/agents/homes.ts';
import { HOW_TO_INSTALL_AGENTS, installedBin } from '../support/agents/installed.ts';
import { openTerminal } from '../support/agents/terminal.ts';
import { afterTest } from '../support/cleanup.ts';
import { startDesk } from '../support/desk.ts';
import { builtNod } from '../support/relay-process.ts';
import { skipLoudly } from '../support/skipped.ts';

const bin = installedBin('claude');
const INSISTING_SERVER = join(import.meta.dirname, '../support/agents/insisting-server.js');
const ALLOW = { decision: 'allow' };
const PROMPT = 'Do you want to';

async function startScene() {
  const desk = await startDesk();
  const { workspace, env, model } = await makeHome('claude', bin);
  const place = { cwd: workspace, env };
  const data = ['--data', desk.relay.dataDir];
  const get = async (path: string) => (await desk.api('GET', path)).body;
  const sessions = async () => (await get('/api/state')).sessions;
  async function path() {
    await expect.poll(sessions).not.toEqual([]);
    const rows = await sessions();
    const { boxId, id } = rows.find(({ state }) => state !== 'ended') ?? rows[0];
    return `/api/boxes/${boxId}/sessions/${id}`;
  }
  const turns = async () => (await get(await path())).turns;
  const page = async () => get(`${await path()}/transcript?streamed=0`);
  return {
    ...{ relay: desk.relay, pending: desk.pending, place, model, data, sessions, turns },
    page,
    heard: async () => (await get('/api/terminals')).heard,
    session: async () => (await get(await path())).session,
    said: async () => (await page()).entries.map(({ type, text }) => `${type}: ${text}`),
    send: async (action: string, body?: object) =>
      desk.api('POST', `${await path()}/${action}`, body && { requestId: randomUUID(), ...body }),
    card: async (subject: string) => {
      const find = async () =>
        (await desk.approvals()).find((card) => card.subject === subject && card.status === 'pending');
      await expect.poll(find).toBeDefined();
      return find();
    },
    file: (name: string) => join(workspace, name),
    has: (name: string) => existsSync(join(workspace, name)),
    connect: () =>
      execFileSync(process.execPath, [builtNod, 'connect', 'claude', ...data, '--patience', '30'], place),
    asked: async () => (await desk.pending(1))[0],
    outcome: async ({ id }) => (await get(`/api/approvals/${id}`)).approval,
    async answer({ id, digest }, answer: object) {
      const reply = await desk.api('POST', `/api/approvals/${id}/decision`, { digest, ...answer });
      expect(reply).toMatchObject({ status: 200 });
    },
    ended: (text: string, status = 'answered') =>
      expect
        .poll(async () => (await turns()).find((turn) => turn.text === text), { interval: 100 })
        .toMatchObject({ status }),
    async print(...args: string[]) {
      const run = promisify(execFile)('claude', ['-p', ...args], place);
      run.child.stdin.end();
      afterTest(() => run.child.kill('SIGKILL'));
      return (await run).stdout;
    },
  };
}

type Scene = Awaited<ReturnType<typeof startScene>>;

async function openClaude(scene: Scene, ...args: string[]) {
  const terminal = openTerminal(['claude', ...args], scene.place);
  let lastScreen = '';
  afterTest(() => (lastScreen = terminal.screen()));
  onTestFailed(() => console.error(lastScreen));
  await terminal.shows('manual mode on');
  return {
    ...scene,
    terminal,
    /** Sends a prompt, does `meanwhile`, and waits for the turn's end. */
    async turn(text: string, meanwhile = async () => {}, status?: string) {
      await terminal.enter(text);
      await meanwhile();
      await scene.ended(text, status);
    },
    /** Claude Code ignores keys for a moment after it shows a prompt. */
    async answerHere(key: string, prompt = PROMPT) {
      await terminal.shows(prompt);
      const isGone = () => !terminal.screen().includes(prompt) || void terminal.press(key);
      await expect.poll(isGone, { interval: 500 }).toBe(true);
    },
    /** "No" is the last choice, and Tab opens a note on it. */
    async refuseHere(note: string) {
      await terminal.shows(PROMPT);
      const isOnNo = () => /❯ \d\. No/.test(terminal.screen()) || void terminal.press('Down');
      await expect.poll(isOnNo, { interval: 400 }).toBe(true);
      terminal.press('Tab');
      await terminal.shows(/No, and tell/);
      await terminal.enter(note);
    },
  };
}

type Claude = Awaited<ReturnType<typeof openClaude>>;

const BY_KEYBOARD = { inTerminal: true };
const UNTIL_GO = 'until [ -e go ]; do sleep 0.1; done';

async function phoneReadsAndPrompts({
  send,
  asked,
  answer,
  outcome,
  has,
  said,
  ended,
  session,
  model,
  place,
}: Claude) {
  const text = 'work Looking first: ls missing | It is not there, so I will make it: touch missing';
  await expect.poll(async () => (await session()).noPrompt).toBeUndefined();
  expect(await send('prompt', { text })).toMatchObject({ status: 200 });
  const card = await asked();
  expect(card).toMatchObject({
    subject: 'touch missing',
    why: 'Do a step\nIt is not there, so I will make it',
  });
  expect(model.requests[0]).toContainEqual({ is: 'user', text });
  expect(has('missing')).toBe(false);
  await answer(card, ALLOW);
  await ended(text);
  expect(has('missing')).toBe(true);
  expect(await outcome(card)).toMatchObject({ status: 'approved', answeredBy: 'Pixel' });
  expect((await said()).filter((line) => !/^(ask|answer|fate|end):/.test(line))).toEqual([
    `user: ${text}`,
    'assistant: Looking first',
    'call: ls missing',
    expect.stringMatching(/^result: .*No such file/s),
    'assistant: It is not there, so I will make it',
    'call: touch missing',
    expect.stringMatching(/^result: /),
    'assistant: Finished.',
  ]);
  expect(await session()).toMatchObject({ agent: 'claude', folder: place.cwd, state: 'idle' });
}

async function phoneWatchesAndCancels({ turn, page, send, said, ended, model }: Claude) {
  const cancel = async () => {
    await expect.poll(async () => (await page()).streaming?.text).toMatch(/^Half of/);
    expect(await send('cancel')).toMatchObject({ status: 200 });
  };
  await turn('say Half of this wait never', cancel, 'cancelled');
  expect(await said()).toContain('assistant: Half of this');
  expect((await send('prompt', { text: '/model haiku' })).body.error.message).toMatch(/slash commands/);
  const text = '/etc/hosts is a path\nsay Indeed';
  await send('prompt', { text });
  await ended(text);
  expect(model.told()).toContain(text);
}

async function yesToASlowCommand({
  turn,
  asked,
  answerHere,
  outcome,
  file,
  terminal,
  send,
  said,
  model,
}: Claude) {
  await turn(`run touch here; ${UNTIL_GO}`, async () => {
    const card = await asked();
    await answerHere('Enter');
    await expect.poll(() => outcome(card)).toMatchObject({ status: 'approved', ...BY_KEYBOARD });
    expect(await send('steer', { text: 'Sent meanwhile' })).toMatchObject({ status: 200 });
    await terminal.enter('Typed meanwhile');
    await terminal.shows(/queued/i);
    writeFileSync(file('go'), '');
  });
  await expect.poll(model.told).toMatch(/Sent meanwhile/);
  expect(model.told()).toMatch(/Typed meanwhile/);
  // Claude Code may give the phone's message a turn of its own.
  await expect.poll(async () => (await said()).at(-1)).toMatch(/^end:/);
  expect((await said()).filter((line) => /meanwhile/.test(line)).sort()).toEqual([
    'steer: Sent meanwhile',
    'user: Typed meanwhile',
  ]);
}

async function noWithANoteThenEsc({ turn, card, refuseHere, answerHere, outcome, has }: Claude) {
  const refuseBoth = async () => {
    const first = await card('touch first');
    await refuseHere('Not that one');
    await expect
      .poll(() => outcome(first))
      .toMatchObject({ status: 'denied', note: 'Not that one', ...BY_KEYBOARD });
    const second = await card('touch second');
    await answerHere('Escape');
    await expect.poll(() => outcome(second)).toMatchObject({ status: 'denied', ...BY_KEYBOARD });
  };
  await turn('work Both at once: touch first & touch second', refuseBoth, 'cancelled');
  expect([has('first'), has('second')]).toEqual([false, false]);
}

async function questionAnsweredHere({ turn, asked, answerHere, outcome }: Claude) {
  await turn('ask Which day? Monday Friday', async () => {
    const card = await asked();
    await answerHere('2', 'Take Friday');
    const [{ id, options }] = card.questions;
    await expect
      .poll(() => outcome(card))
      .toMatchObject({
        answers: [{ ...BY_KEYBOARD, answers: [{ questionId: id, optionIds: [options[1].id] }] }],
      });
  });
}

async function escStopsTheTurn({ turn, said, terminal, session, send }: Claude) {
  const pressEsc = async () => {
    await expect.poll(said).toContain('call: sleep 100');
    terminal.press('Escape');
  };
  await turn('work Resting: sleep 100', pressEsc, 'cancelled');
  await expect.poll(session).toMatchObject({ state: 'idle', noPrompt: 'interrupted' });
  expect((await send('prompt', { text: 'say Lost' })).body.error.message).toMatch(/stopped with Esc/);
  await turn('say Back');
  expect((await session()).noPrompt).toBeFalsy();
}

async function serverKeepsRunning({ turn, turns }: Claude) {
  await turn('call Bash {"command":"sleep 600","run_in_background":true}');
  await turn('say Still heard');
  expect((await turns()).at(-1)).toMatchObject({ answer: 'Still heard' });
}

async function renamesAndClears({ terminal, session, turn, said, sessions }: Claude) {
  await terminal.enter('/rename Tidying');
  await expect.poll(session).toMatchObject({ title: 'Tidying' });
  await terminal.enter('/clear');
  await expect
    .poll(async () => (await sessions()).map(({ state }) => state).sort())
    .toEqual(['ended', 'idle']);
  await turn('say Afresh');
  expect((await said()).join()).not.toMatch(/Finished/);
}

async function noteReachesTheModel({ turn, asked, answer, model, file }: Claude) {
  writeFileSync(file('list.txt'), 'one\ntwo\nthree\n');
  await turn('edit list.txt two 2', async () => {
    const card = await asked();
    expect(card).toMatchObject({ format: 'diff', omitted: null });
    expect(card.detail).toContain(' one\n-two\n+2\n three\n');
    await answer(card, { decision: 'deny', note: 'Spell numbers out' });
  });
  expect(model.told()).toContain('They said: Spell numbers out');
  expect(readFileSync(file('list.txt'), 'utf8')).toBe('one\ntwo\nthree\n');
}

async function answersAQuestion({ asked, answer, model }: Scene) {
  const card = await asked();
  const [{ id, options }] = card.questions;
  await answer(card, { ...ALLOW, answers: [{ questionId: id, optionIds: [options[1].id] }] });
  await expect.poll(model.told).toMatch(/Which store\?\\?"=\\?"Postgres/);
}

async function subagentAsks({ turn, asked, answer, has }: Claude) {
  await turn('call Agent {"description":"Help","prompt":"run touch sub"}', async () => {
    const card = await asked();
    expect(card.title).toBe('Subagent general-purpose: Run touch sub');
    await answer(card, ALLOW);
  });
  expect(has('sub')).toBe(true);
}

async function planGoesBackThenAhead({ turn, asked, answer, model, terminal }: Claude) {
  await turn('call EnterPlanMode {}');
  await turn('call ExitPlanMode {"plan":"The refusal of this names the plan file"}');
  const [planFile] = /\/\S+\/plans\/[\w-]+\.md/.exec(model.told());
  await turn(`call Write ${JSON.stringify({ file_path: planFile, content: '# Tidy\n1. Sweep\n' })}`);
  await turn('call ExitPlanMode {}', async () => {
    const card = await asked();
    expect(card).toMatchObject({ format: 'markdown', detail: '# Tidy\n1. Sweep\n' });
    await answer(card, { decision: 'deny', note: 'Mop too' });
  });
  expect(model.told()).toContain('They said: Mop too');
  await terminal.shows('plan mode on');
  await turn('call ExitPlanMode { }', async () => answer(await asked(), ALLOW));
  expect(model.told()).toMatch(/approved your plan/);
  await terminal.shows('manual mode on');
}

async function planGoesOnAcceptingEdits({ turn, asked, answer, terminal }: Claude) {
  await turn('call EnterPlanMode { }');
  await turn('call ExitPlanMode {  }', async () => answer(await asked(), { ...ALLOW, mode: 'acceptEdits' }));
  await terminal.shows('accept edits on');
  terminal.press('BTab');
  await terminal.shows('plan mode on');
  await turn('call ExitPlanMode {   }', async () => answer(await asked(), ALLOW));
  await terminal.shows('manual mode on');
}

async function relayIsDown({ relay, terminal, answerHere, has, card, answer, pending }: Claude) {
  await relay.stop();
  await terminal.enter('run touch alone');
  await terminal.shows(PROMPT);
  expect(has('alone')).toBe(false);
  await answerHere('Enter');
  await expect.poll(() => has('alone')).toBe(true);
  expect(terminal.screen()).not.toMatch(/hook error/i);

  await terminal.enter('run touch late');
  await terminal.shows(PROMPT);
  await relay.start();
  await answer(await card('touch late'), ALLOW);
  await expect.poll(() => has('late')).toBe(true);
  await pending(0);
}

if (!bin) skipLoudly('Claude Code in a terminal', HOW_TO_INSTALL_AGENTS);
else {
  test('Claude Code in a terminal', { timeout: 240_000 }, async () => {
    const scene = await startScene();
    scene.connect();
    const claude = await openClaude(scene);
    await expect
      .poll(scene.heard)
      .toMatchObject([{ agent: 'claude', agentVersion: expect.stringMatching(/^\d+\./) }]);
    await phoneReadsAndPrompts(claude);
    await phoneWatchesAndCancels(claude);
    await yesToASlowCommand(claude);
    await noWithANoteThenEsc(claude);
    await questionAnsweredHere(claude);
    await escStopsTheTurn(claude);
    await noteReachesTheModel(claude);
    await claude.turn('ask Which store? SQLite Postgres', () => answersAQuestion(scene));
    await subagentAsks(claude);
    await planGoesBackThenAhead(claude);
    await planGoesOnAcceptingEdits(claude);
    await serverKeepsRunning(claude);
    await renamesAndClears(claude);
    await relayIsDown(claude);
  });

  test('without the mod, the transcript is followed and approvals work', { timeout: 120_000 }, async () => {
    const scene = await startScene();
    scene.connect();
    const claude = await openClaude(scene, '--settings', '{"enabledPlugins":{"nod@skills-dir":false}}');
    const { turn, asked, answer, said, session, send, terminal } = claude;
    await turn('work Making it: touch made', async () => {
      const card = await asked();
      expect(card.why).toBe('Do a step\nMaking it');
      await answer(card, ALLOW);
    });
    expect(await said()).toEqual(
      expect.arrayContaining(['assistant: Making it', 'call: touch made', 'assistant: Finished.']),
    );
    expect(await session()).toMatchObject({ noPrompt: 'no_mod' });
    expect((await send('prompt', { text: 'say Hello' })).body.error.message).toMatch(/mod is not loaded/);
    await noWithANoteThenEsc(claude);
    await questionAnsweredHere(claude);
    await terminal.enter('/exit');
    await expect.poll(session).toMatchObject({ state: 'ended' });
  });

  test('an answer in an editor’s own dialog is recorded, also after an allow that Claude Code ignored', async () => {
    const scene = await startScene();
    const { asked, answer, outcome, place, session, ended } = scene;
    scene.connect();
    const streams = ['--input-format', 'stream-json', '--output-format', 'stream-json', '--verbose'];
    const servers = { mcpServers: { shop: { command: process.execPath, args: [INSISTING_SERVER] } } };
    const args = [
      '-p',
      ...streams,
      '--permission-prompt-tool',
      'stdio',
      '--mcp-config',
      JSON.stringify(servers),
    ];
    const env = { ...place.env, CLAUDE_CODE_ENTRYPOINT: 'claude-vscode' };
    const claude = spawn('claude', args, { ...place, env, stdio: ['pipe', 'pipe', 'inherit'] });
    afterTest(() => claude.kill('SIGKILL'));
    const write = (line: object) => claude.stdin.write(`${JSON.stringify(line)}\n`);
    const dialogs = [];
    createInterface(claude.stdout).on(
      'line',
      (line) => line.includes('"can_use_tool"') && dialogs.push(JSON.parse(line)),
    );
    async function turn(content: string, response: object, first = async (_card) => {}) {
      write({ type: 'user', message: { role: 'user', content } });
      const card = await asked();
      await expect.poll(() => dialogs).toHaveLength(1);
      await first(card);
      write({
        type: 'control_response',
        response: { subtype: 'success', request_id: dialogs.pop().request_id, response },
      });
      await ended(content);
      return outcome(card);
    }

    expect(
      await turn('run touch yes', { behavior: 'allow', updatedInput: { command: 'touch yes' } }),
    ).toMatchObject({ status: 'approved', ...BY_KEYBOARD });
    const allowInVain = async (card) => {
      await answer(card, ALLOW);
      await expect.poll(async () => (await session()).stuck).toMatch(/needs your permission/);
    };
    expect(
      await turn('call mcp__shop__buy {}', { behavior: 'deny', message: 'No' }, allowInVain),
    ).toMatchObject({ status: 'denied', ...BY_KEYBOARD });
  });

  test('claude -p waits for the phone, and its session ends with its last message', async () => {
    const { connect, print, asked, answer, file, turns, sessions, said, place } = await startScene();
    connect();
    const printed = print('write new.txt hello');
    await answer(await asked(), ALLOW);
    expect(await printed).toBe('Finished.\n');
    expect(readFileSync(file('new.txt'), 'utf8')).toBe('hello\n');
    await expect.poll(sessions).toMatchObject([{ state: 'ended' }]);
    expect(await turns()).toMatchObject([{ status: 'answered', answer: 'Finished.' }]);

    // A resumed session repeats nothing, and one that Nod started is not mirrored.
    const before = await said();
    await print('--continue', 'say Again');
    await expect.poll(said).toEqual([...before, 'user: say Again', 'assistant: Again', 'end: ']);
    place.env.STARTED_BY_NOD = 'a box';
    await print('say Unseen');
    expect(await sessions()).toHaveLength(1);
  });

  test('a card names the folder that Claude Code has moved to', async () => {
    const scene = await startScene();
    scene.connect();
    mkdirSync(scene.file('envs/prod'), { recursive: true });
    const claude = await openClaude(scene);
    await claude.turn('run cd envs/prod');
    await claude.turn('run touch applied', async () => {
      const card = await scene.asked();
      expect(card.subject).toBe(`In ${scene.file('envs/prod')}\n$ touch applied`);
      await scene.answer(card, ALLOW);
    });
    expect(scene.has('envs/prod/applied')).toBe(true);
  });

  test('the rule for edits leaves what Claude Code protects, and what permissions.ask names, to a person', async () => {
    const scene = await startScene();
    const { asked, answer, has, file } = scene;
    scene.connect();
    mkdirSync(file('.claude'));
    writeFileSync(
      file('.claude/settings.json'),
      JSON.stringify({ permissions: { ask: ['Edit(prod.txt)'] } }),
    );
    const { turn } = await openClaude(scene);
    await turn('write a.txt one', async () => answer(await asked(), { ...ALLOW, remember: 'edits' }));
    await turn('write b.txt two');
    expect(has('b.txt')).toBe(true);
    for (const [name, risks] of Object.entries({ 'prod.txt': [], '.envrc': ['runs_later'] })) {
      await turn(`write ${name} three`, async () => {
        const card = await asked();
        expect([card.risks, card.ruleOffers]).toEqual([risks, undefined]);
        await answer(card, { decision: 'deny' });
      });
      expect(has(name)).toBe(false);
    }
  });

  test('the permission-prompt tool allows and asks, and denies where there is no relay', async () => {
    const scene = await startScene();
    const { print, asked, answer, has, relay, model, data } = scene;
    const config = JSON.stringify({
      mcpServers: { nod: { command: process.execPath, args: [builtNod, 'mcp', ...data] } },
    });
    const run = (prompt: string) =>
      print(prompt, '--mcp-config', config, '--permission-prompt-tool', 'mcp__nod__approve');

    await Promise.all([run('run touch allowed'), asked().then((card) => answer(card, ALLOW))]);
    expect(has('allowed')).toBe(true);
    await Promise.all([run('ask Which store? SQLite Postgres'), answersAQuestion(scene)]);

    await relay.stop();
    rmSync(join(relay.dataDir, 'nod.db'));
    await run('run touch refused');
    expect(has('refused')).toBe(false);
    expect(model.told()).toContain('No relay is running');
  });
}
