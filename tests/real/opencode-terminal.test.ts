import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeHome } from '../support/agents/homes.ts';
import { HOW_TO_INSTALL_AGENTS, installedBin } from '../support/agents/installed.ts';
import { watchOpenCode } from '../support/agents/opencode.ts';
import { descendantsOf, stillRunning } from '../support/agents/processes.ts';
import { openTerminal } from '../support/agents/terminal.ts';
import { afterTest } from '../support/cleanup.ts';
import { builtNod, startRelay } from '../support/relay-process.ts';
import { skipLoudly } from '../support/skipped.ts';

const ALLOW = { decision: 'allow' };
const PATIENCE_MS = 60_000;
const PATIENCE = { timeout: PATIENCE_MS, interval: 150 };
const LOGO = '█▀▀█ █▀▀█';
const DIALOG = /Allow once|esc dismiss/;

const versions = {
  1: { program: 'opencode', pathField: 'filePath' },
  2: { program: 'opencode-2', pathField: 'path' },
} as const;

/** Before it loads any plugin, OpenCode 1 installs its plugin kit, unless that looks installed. Nod's needs none of it. */
function skipPackageInstall(config: string) {
  mkdirSync(join(config, 'node_modules'));
  const packages = { '': { dependencies: { '@opencode-ai/plugin': '*' } } };
  writeFileSync(join(config, 'package-lock.json'), JSON.stringify({ packages }));
}

/** OpenCode 2's background server outlives its terminal, and by default has one port for the whole machine. */
async function keepServerApart(home: string) {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  writeFileSync(join(home, '.config/opencode/service.json'), JSON.stringify({ port }));
  const published = join(home, '.local/state/opencode/service.json');
  afterTest(async () => {
    if (!existsSync(published)) return;
    const { pid } = JSON.parse(readFileSync(published, 'utf8'));
    const started = descendantsOf(pid);
    for (const one of [pid, ...started.map((child) => child.pid)]) {
      try {
        process.kill(one, 'SIGKILL');
      } catch (error) {
        if (error.code !== 'ESRCH') throw error;
      }
    }
    await expect.poll(() => stillRunning(started), PATIENCE).toEqual([]);
  });
}

async function startScene(version: 1 | 2, bin: string) {
  const { home, workspace, env, model } = await makeHome('opencode', bin, {
    tools: versions[version].program,
  });
  const relay = await startRelay();
  const phone = await watchOpenCode(relay, PATIENCE_MS);
  const connect = [builtNod, 'connect', 'opencode', '--data', relay.dataDir, '--patience', '30'];
  expect(execFileSync(process.execPath, connect, { env, encoding: 'utf8' })).toContain(
    'OpenCode is connected',
  );
  if (version === 1) skipPackageInstall(join(home, '.config/opencode'));
  else await keepServerApart(home);
  // Below the repository's root, from which OpenCode could also count its paths.
  const folder = join(workspace, 'app');
  mkdirSync(folder);
  const terminal = openTerminal(['opencode'], { cwd: folder, env });
  await terminal.shows('Ask anything');
  const path = (name: string) => join(folder, name);
  const noDialog = () => expect.poll(terminal.screen, PATIENCE).not.toMatch(DIALOG);
  /** OpenCode 2 draws its start screen before it takes Enter. */
  async function typeFirst(prompt: string) {
    await terminal.enter(prompt);
    const hasLeft = () => !terminal.screen().includes(LOGO) || terminal.press('Enter');
    await expect.poll(hasLeft, { ...PATIENCE, interval: 1_000 }).toBe(true);
  }
  let typed = '';
  return {
    ...{ version, relay, phone, model, terminal, folder, path, noDialog, env },
    ...versions[version],
    has: (name: string) => existsSync(path(name)),
    /** Waits until both the terminal and the phone show what the prompt leads to. */
    async asked(prompt: string, onScreen = 'Allow once', from: 'phone' | 'terminal' = 'phone') {
      typed = prompt;
      await noDialog();
      await (from === 'phone' ? phone.tell('prompt', prompt) : typeFirst(prompt));
      await terminal.shows(onScreen);
      return (await phone.cards(prompt.split(' & ').length))[0];
    },
    ends: (end: object) => phone.seesTurn({ text: typed, ...end }),
    finished: () => phone.seesTurn({ text: typed, status: 'answered', answer: 'Finished.' }),
  };
}
type Scene = Awaited<ReturnType<typeof startScene>>;

async function phoneReadsAFailure({ asked, finished, phone, has, folder }: Scene) {
  const command = 'touch by-phone; expr 40 + 2; exit 3';
  const card = await asked(`run ${command}`, 'Allow once', 'terminal');
  expect(card).toMatchObject({ subject: command, omitted: null, risks: ['runs_program'] });
  await phone.seesRows({ folder, state: 'needs_you' });
  expect(has('by-phone')).toBe(false);
  await phone.answer(card, ALLOW);
  await finished();
  await phone.seesCard(card, { status: 'approved', answeredBy: 'Test device' });
  await phone.seesEntry({ type: 'call', text: command });
  await phone.seesEntry({
    type: 'result',
    ok: false,
    text: expect.stringMatching(/^42\s+Exited with code 3/),
  });
}

/** That it asks at all shows that the allow before it was for once. */
async function terminalAllows({ asked, finished, phone, terminal, model, has }: Scene) {
  const prompt = 'work It failed, so I retry.: sleep 1; touch at-desk';
  const card = await asked(prompt);
  expect(model.requests.at(-1).at(-1)).toMatchObject({ is: 'user', text: prompt });
  expect(card.why).toContain('It failed, so I retry.');
  terminal.press('Enter');
  await finished();
  await phone.seesCard(card, { status: 'approved', answeredBy: 'the terminal' });
  expect(has('at-desk')).toBe(true);
  const { entries } = await phone.transcript();
  const turn = entries.slice(entries.findIndex(({ text }) => text === prompt));
  expect(turn.map(({ type }) => type).filter((type) => !['answer', 'fate'].includes(type))).toEqual(
    'user assistant call ask result assistant end'.split(' '),
  );
}

async function terminalRejects({ asked, ends, phone, terminal, has }: Scene) {
  await asked('work Both at once.: touch rejected & touch rejected-too');
  const cards = await phone.cards(2);
  terminal.press('Escape');
  await ends({ status: 'denied' });
  for (const card of cards) await phone.seesCard(card, { status: 'denied', answeredBy: 'the terminal' });
  expect([has('rejected'), has('rejected-too')]).toEqual([false, false]);
}

async function noteReachesTheModel({ asked, finished, phone, model, has }: Scene) {
  await phone.answer(await asked('run touch denied'), { decision: 'deny', note: 'Use the staging folder' });
  await finished();
  expect(model.told()).toContain('Use the staging folder');
  expect(has('denied')).toBe(false);
}

async function questionsAreAnswered({ asked, finished, phone, model, terminal }: Scene) {
  const card = await asked('ask Which store? SQLite Postgres', 'Take Postgres');
  expect(card.questions).toMatchObject([
    { text: 'Which store?', options: [{ label: 'SQLite' }, { label: 'Postgres' }] },
  ]);
  await phone.answer(card, { ...ALLOW, answers: [{ questionId: '1', optionIds: ['2'] }] });
  await finished();
  expect(model.told()).toContain('"Which store?"="Postgres"');

  const atDesk = await asked('ask Which colour? Red Blue', 'Take Blue');
  terminal.press('Enter');
  await finished();
  await phone.seesCard(atDesk, {
    answeredBy: 'the terminal',
    answers: [{ answers: [{ optionIds: ['1'] }] }],
  });
}

async function editShowsItsDiff({ asked, finished, phone, path, pathField }: Scene) {
  writeFileSync(path('code.py'), '    one\n    two\n');
  const card = await asked(
    `call edit ${JSON.stringify({ [pathField]: 'code.py', oldString: 'two', newString: 'three' })}`,
  );
  expect(card).toMatchObject({ title: 'Edit code.py (+1 −1)', format: 'diff', omitted: null });
  expect(card.detail).toContain('     one\n-    two\n+    three\n');
  await phone.answer(card, ALLOW);
  await finished();
  expect(readFileSync(path('code.py'), 'utf8')).toBe('    one\n    three\n');
}

async function streamsAndIsSteered({ phone, model }: Scene) {
  await phone.tell('prompt', 'say Halfway there wait done');
  await phone.seesDraft('Halfway');
  await phone.tell('steer', 'say Steered');
  model.release();
  await phone.seesEntry({ type: 'assistant', text: 'Steered' });
  await phone.seesRows({ state: 'idle' });
  expect(model.requests.at(-1).at(-1)).toMatchObject({ is: 'user', text: 'say Steered' });
}

async function cancelLeavesNoDialog({ asked, ends, phone, noDialog, has }: Scene) {
  for (const [prompt, onScreen] of [
    ['run touch cancelled'],
    ['ask Which day? Monday Friday', 'Take Friday'],
  ]) {
    const card = await asked(prompt, onScreen);
    await phone.tell('cancel');
    await ends({ status: 'cancelled' });
    await phone.seesCard(card, { status: 'withdrawn' });
    await noDialog();
  }
  expect(has('cancelled')).toBe(false);

  await phone.tell('prompt', 'say Cut short wait never');
  await phone.seesDraft('Cut');
  await phone.tell('cancel');
  await phone.seesTurn({ text: 'say Cut short wait never', status: 'cancelled' });
}

/** As under `opencode acp`, it has a server of its own, and shares the background server's database and plugin. */
async function boxedRunIsNotMirrored({ folder, env, phone, model }: Scene) {
  const run = spawn('opencode', ['run', '--standalone', 'say Boxed'], {
    ...{ cwd: folder, env: { ...env, STARTED_BY_NOD: '1' } },
    ...{ stdio: 'ignore', timeout: PATIENCE_MS },
  });
  await once(run, 'exit');
  expect(model.told()).toContain('say Boxed');
  expect(await phone.rows()).toHaveLength(1);
}

async function outlastsTheRelay({ relay, phone, terminal, has }: Scene) {
  await relay.stop();
  await terminal.enter('run touch alone');
  await terminal.shows('Allow once');
  expect(has('alone')).toBe(false);
  expect(terminal.screen()).not.toMatch(/relay|nod:/);
  terminal.press('Enter');
  await expect.poll(() => has('alone'), PATIENCE).toBe(true);
  await relay.start();
  await phone.seesTurn({ text: 'run touch alone', status: 'answered', answer: 'Finished.' });
}

async function closesItsRow({ version, env, phone, terminal }: Scene) {
  await terminal.enter('/exit');
  if (version === 2) {
    await terminal.closes();
    execFileSync('opencode', ['service', 'stop'], { env });
  }
  await phone.seesRows({ state: 'ended' });
}

for (const version of [1, 2] as const) {
  const name = `real OpenCode ${version} in a terminal is read, answered, prompted and cancelled from the phone`;
  const bin = installedBin(versions[version].program);
  if (!bin) skipLoudly(name, HOW_TO_INSTALL_AGENTS);
  // One terminal from start to end, since OpenCode takes many seconds to start.
  else
    test(name, { timeout: 400_000 }, async () => {
      const scene = await startScene(version, bin);
      await phoneReadsAFailure(scene);
      const listed = execFileSync(process.execPath, [builtNod, 'connect'], {
        env: scene.env,
        encoding: 'utf8',
      });
      expect(listed).toContain(`(version ${version}.`);
      await terminalAllows(scene);
      await terminalRejects(scene);
      await noteReachesTheModel(scene);
      await questionsAreAnswered(scene);
      await editShowsItsDiff(scene);
      await streamsAndIsSteered(scene);
      await cancelLeavesNoDialog(scene);
      await outlastsTheRelay(scene);
      if (version === 2) await boxedRunIsNotMirrored(scene);
      await closesItsRow(scene);
    });
}
