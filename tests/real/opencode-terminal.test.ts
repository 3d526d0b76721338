import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeHome } from '../support/agents/homes.ts';
import { HOW_TO_INSTALL_AGENTS, installedBin } from '../support/agents/installed.ts';
import { watchOpenCode } from '../support/agents/opencode.ts';
import { openTerminal } from '../support/agents/terminal.ts';
import { builtNod, startRelay } from '../support/relay-process.ts';
import { skipLoudly } from '../support/skipped.ts';

const bin = installedBin('opencode');
const NAME = 'real OpenCode in a terminal asks the phone too';
const ALLOW = { decision: 'allow' };
const PATIENCE_MS = 60_000;

/** Before it loads any plugin, OpenCode installs its plugin kit, unless that looks installed. Nod's needs none of it. */
function skipPackageInstall(config: string) {
  mkdirSync(join(config, 'node_modules'));
  const packages = { '': { dependencies: { '@opencode-ai/plugin': '*' } } };
  writeFileSync(join(config, 'package-lock.json'), JSON.stringify({ packages }));
}

async function startScene() {
  const { home, workspace, env, model } = await makeHome('opencode', bin);
  const relay = await startRelay();
  const phone = await watchOpenCode(relay, PATIENCE_MS);
  const connect = [builtNod, 'connect', 'opencode', '--data', relay.dataDir, '--patience', '30'];
  expect(execFileSync(process.execPath, connect, { env, encoding: 'utf8' })).toContain(
    'OpenCode is connected',
  );
  skipPackageInstall(join(home, '.config/opencode'));
  const terminal = openTerminal(['opencode'], { cwd: workspace, env });
  await terminal.shows('Ask anything');
  const path = (name: string) => join(workspace, name);
  let typed = '';
  return {
    ...{ relay, phone, model, terminal, workspace, path },
    has: (name: string) => existsSync(path(name)),
    /** Waits until both the terminal and the phone show what the prompt leads to. */
    async asked(prompt: string, onScreen = 'Allow once') {
      typed = prompt;
      await expect
        .poll(terminal.screen, { timeout: PATIENCE_MS, interval: 150 })
        .not.toMatch(/Allow once|esc dismiss/);
      await terminal.enter(prompt);
      await terminal.shows(onScreen);
      return (await phone.cards())[0];
    },
    finished: () => phone.seesTurn({ text: typed, status: 'answered', answer: 'Finished.' }),
  };
}
type Scene = Awaited<ReturnType<typeof startScene>>;

async function phoneAnswersFirst({ asked, finished, phone, has, workspace }: Scene) {
  const card = await asked('run touch by-phone');
  expect(card).toMatchObject({ subject: 'touch by-phone', omitted: null, risks: ['runs_program'] });
  await phone.seesRows({ folder: workspace, state: 'needs_you' });
  expect(has('by-phone')).toBe(false);
  await phone.answer(card, ALLOW);
  await finished();
  await phone.seesCard(card, { status: 'approved', answeredBy: 'Test device' });
  expect(has('by-phone')).toBe(true);
}

/** That it asks at all shows that the allow before it was for once. */
async function terminalAnswersFirst({ asked, finished, phone, terminal, has }: Scene) {
  const card = await asked('run touch at-desk');
  terminal.press('Enter');
  await finished();
  await phone.seesCard(card, { status: 'approved', answeredBy: 'the terminal' });
  expect(has('at-desk')).toBe(true);
}

async function terminalRejects({ asked, phone, terminal, has }: Scene) {
  const card = await asked('run touch rejected');
  terminal.press('Escape');
  await phone.seesTurn({ text: 'run touch rejected', status: 'ended' });
  await phone.seesCard(card, { status: 'denied', answeredBy: 'the terminal' });
  expect(has('rejected')).toBe(false);
}

async function noteReachesTheModel({ asked, finished, phone, model, has }: Scene) {
  await phone.answer(await asked('run touch denied'), { decision: 'deny', note: 'Use the staging folder' });
  await finished();
  expect(model.told()).toContain('Use the staging folder');
  expect(has('denied')).toBe(false);
}

async function questionIsAnswered({ asked, finished, phone, model }: Scene) {
  const card = await asked('ask Which store? SQLite Postgres', 'Take Postgres');
  expect(card.questions).toMatchObject([
    { text: 'Which store?', options: [{ label: 'SQLite' }, { label: 'Postgres' }] },
  ]);
  await phone.answer(card, { ...ALLOW, answers: [{ questionId: '1', optionIds: ['2'] }] });
  await finished();
  expect(model.told()).toContain('"Which store?"="Postgres"');
}

async function editShowsItsDiff({ asked, finished, phone, path }: Scene) {
  writeFileSync(path('code.py'), '    one\n    two\n');
  const card = await asked('edit code.py two three');
  expect(card).toMatchObject({ title: 'Edit code.py (+1 −1)', format: 'diff', omitted: null });
  expect(card.detail).toContain('     one\n-    two\n+    three\n');
  await phone.answer(card, ALLOW);
  await finished();
  expect(readFileSync(path('code.py'), 'utf8')).toBe('    one\n    three\n');
}

async function worksWithTheRelayDown({ relay, terminal, has }: Scene) {
  await relay.stop();
  await terminal.enter('run touch alone');
  await terminal.shows('Allow once');
  expect(has('alone')).toBe(false);
  expect(terminal.screen()).not.toMatch(/relay|nod:/);
  terminal.press('Enter');
  await expect.poll(() => has('alone'), { timeout: PATIENCE_MS }).toBe(true);
}

async function closesItsRow({ relay, phone, terminal }: Scene) {
  await relay.start();
  await terminal.enter('/exit');
  await phone.seesRows({ state: 'ended' });
}

if (!bin) skipLoudly(NAME, HOW_TO_INSTALL_AGENTS);
// One terminal from start to end, since OpenCode takes many seconds to start.
else
  test(NAME, { timeout: 300_000 }, async () => {
    const scene = await startScene();
    await phoneAnswersFirst(scene);
    await terminalAnswersFirst(scene);
    await terminalRejects(scene);
    await noteReachesTheModel(scene);
    await questionIsAnswered(scene);
    await editShowsItsDiff(scene);
    await worksWithTheRelayDown(scene);
    await closesItsRow(scene);
  });
