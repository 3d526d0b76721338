import { execFile, execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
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
const ALLOW = { decision: 'allow' };
const PROMPT = 'Do you want to';

async function startScene() {
  const desk = await startDesk();
  const { workspace, env, model } = await makeHome('claude', bin);
  const place = { cwd: workspace, env };
  const data = ['--data', desk.relay.dataDir];
  const get = async (path: string) => (await desk.api('GET', path)).body;
  const sessions = async () => (await get('/api/state')).sessions;
  async function turns() {
    const [row] = await sessions();
    return row ? (await get(`/api/boxes/${row.boxId}/sessions/${row.id}`)).turns : [];
  }
  return {
    ...{ relay: desk.relay, pending: desk.pending, place, model, data, sessions, turns },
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

async function openClaude(scene: Scene) {
  const terminal = openTerminal(['claude'], scene.place);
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
    async answerHere(key: string) {
      await terminal.shows(PROMPT);
      const isGone = () => !terminal.screen().includes(PROMPT) || void terminal.press(key);
      await expect.poll(isGone, { interval: 500 }).toBe(true);
    },
  };
}

type Claude = Awaited<ReturnType<typeof openClaude>>;

async function phoneAnswersFirst({
  turn,
  terminal,
  asked,
  answer,
  outcome,
  has,
  sessions,
  turns,
  place,
}: Claude) {
  await turn('run touch by-phone', async () => {
    const card = await asked();
    expect(card).toMatchObject({ subject: 'touch by-phone', tool: 'Bash' });
    await terminal.shows(PROMPT);
    expect(has('by-phone')).toBe(false);
    await answer(card, ALLOW);
    expect(await outcome(card)).toMatchObject({ status: 'approved', answeredBy: 'Pixel' });
  });
  expect(has('by-phone')).toBe(true);
  expect(await sessions()).toMatchObject([{ agent: 'claude', folder: place.cwd, state: 'idle' }]);
  expect(await turns()).toMatchObject([{ answer: 'Finished.' }]);
}

async function terminalAnswersFirst({ turn, asked, answerHere, pending, outcome, file }: Claude) {
  await turn('run touch here; until [ -e go ]; do sleep 0.1; done', async () => {
    const card = await asked();
    await answerHere('Enter');
    // The command is still running, so no hook has said anything.
    await pending(0);
    expect(await outcome(card)).toMatchObject({
      status: 'withdrawn',
      reason: 'It was answered in the terminal.',
    });
    writeFileSync(file('go'), '');
  });
}

async function escEndsTheTurn({ turn, asked, answerHere, outcome, has }: Claude) {
  const pressEsc = async () => {
    const card = await asked();
    await answerHere('Escape');
    await expect.poll(() => outcome(card)).toMatchObject({ status: 'withdrawn' });
  };
  await turn('run touch escaped', pressEsc, 'cancelled');
  expect(has('escaped')).toBe(false);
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

async function relayIsDown({ relay, terminal, answerHere, has }: Claude) {
  await relay.stop();
  await terminal.enter('run touch alone');
  await terminal.shows(PROMPT);
  expect(has('alone')).toBe(false);
  await answerHere('Enter');
  await expect.poll(() => has('alone')).toBe(true);
  expect(terminal.screen()).not.toMatch(/hook error/i);
}

if (!bin) skipLoudly('Claude Code in a terminal', HOW_TO_INSTALL_AGENTS);
else {
  test('Claude Code in a terminal', { timeout: 240_000 }, async () => {
    const scene = await startScene();
    scene.connect();
    const claude = await openClaude(scene);
    await phoneAnswersFirst(claude);
    await terminalAnswersFirst(claude);
    await escEndsTheTurn(claude);
    await noteReachesTheModel(claude);
    await claude.turn('ask Which store? SQLite Postgres', () => answersAQuestion(scene));
    await subagentAsks(claude);
    await planGoesBackThenAhead(claude);
    await relayIsDown(claude);
  });

  test('claude -p waits for the phone, and its session ends with its last message', async () => {
    const { connect, print, asked, answer, file, turns, sessions } = await startScene();
    connect();
    const printed = print('write new.txt hello');
    await answer(await asked(), ALLOW);
    expect(await printed).toBe('Finished.\n');
    expect(readFileSync(file('new.txt'), 'utf8')).toBe('hello\n');
    expect(await turns()).toMatchObject([{ status: 'answered', answer: 'Finished.' }]);
    expect(await sessions()).toMatchObject([{ state: 'ended' }]);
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

  test('the permission-prompt tool allows and asks, and denies once the relay is down', async () => {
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
    await run('run touch refused');
    expect(has('refused')).toBe(false);
    expect(model.told()).toContain('No relay is running');
  });
}
