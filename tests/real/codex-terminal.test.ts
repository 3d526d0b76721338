import { execFile } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { expect, onTestFailed, test } from 'vitest';
import { codexPhone } from '../support/agents/codex-phone.ts';
import { makeHome } from '../support/agents/homes.ts';
import { HOW_TO_INSTALL_AGENTS, installedBin } from '../support/agents/installed.ts';
import { descendantsOf, stillRunning } from '../support/agents/processes.ts';
import { openTerminal } from '../support/agents/terminal.ts';
import { afterTest } from '../support/cleanup.ts';
import { builtNod, startRelay } from '../support/relay-process.ts';
import { skipLoudly } from '../support/skipped.ts';

const WHAT = 'codex is read, answered and prompted from the phone, also with --profile and exec';
const bin = installedBin('codex');

/** The daemon and its updater leave the terminal's process tree, and note their ids in this home. */
function endDaemon(home: string) {
  for (const name of ['daemon-updater.pid', 'daemon.pid']) {
    const file = join(home, '.codex/app-server-daemon', name);
    if (!existsSync(file)) continue;
    const { pid } = JSON.parse(readFileSync(file, 'utf8'));
    for (const id of [pid, ...stillRunning(descendantsOf(pid)).map((child) => child.pid)]) {
      try {
        process.kill(id, 'SIGKILL');
      } catch (error) {
        if (error.code !== 'ESRCH') throw error;
      }
    }
  }
}

function openCodex(args: string[], place: Parameters<typeof openTerminal>[1]) {
  const terminal = openTerminal(['codex', ...args], place);
  let last = '';
  afterTest(() => {
    last = terminal.screen();
  });
  onTestFailed(() => console.log(last.replace(/ *\n\s*/g, '\n')));
  return {
    ...terminal,
    async enter(text: string) {
      terminal.press('-l', text);
      await terminal.shows(text);
      // An Enter straight after a burst of keys is taken for part of a paste.
      await sleep(400);
      terminal.press('Enter');
    },
  };
}

async function tour() {
  const { home, workspace, env, model } = await makeHome('codex', bin);
  const relay = await startRelay();
  const phone = await codexPhone(relay);
  function run(program: string, ...args: string[]) {
    const running = promisify(execFile)(program, args, { cwd: workspace, env });
    running.child.stdin.end();
    afterTest(() => running.child.kill());
    return running;
  }
  const nod = async (...args: string[]) =>
    (await run(process.execPath, builtNod, ...args, '--data', relay.dataDir)).stdout;
  const exists = (name: string) => existsSync(join(workspace, name));
  const notes = join(workspace, 'notes.txt');
  writeFileSync(notes, 'one\ntwo\nthree\n');

  expect(await nod('connect', 'codex', '--patience', '30')).toContain("trust Nod's hooks");
  expect(await nod('doctor')).toContain("does not trust Nod's hooks");

  afterTest(() => endDaemon(home));
  const terminal = openCodex([], { cwd: workspace, env });
  await terminal.shows('Trust all and continue');
  terminal.press('Down', 'Enter');
  await terminal.shows('Use existing model');
  terminal.press('Down', 'Enter');
  await expect.poll(phone.sessions).toMatchObject([{ agent: 'codex', folder: workspace, state: 'idle' }]);
  const [{ id }] = await phone.sessions();
  const finished = (text: string) => phone.lastTurn(id, { text, status: 'answered', answer: 'Finished.' });
  const checkup = await nod('doctor');
  expect(checkup).toMatch(/ok +Codex [\d.]+ answers on its socket/);
  expect(checkup).not.toMatch(/does not trust|has not loaded/);
  expect(checkup).toMatch(/ok +Codex was last heard from .*\(version [\d.]+, Nod \d/);

  // The phone first, with a real diff.
  await terminal.enter('edit notes.txt two 2');
  const edit = await phone.card();
  expect(edit).toMatchObject({ title: 'Edit notes.txt (+1 −1)', omitted: null, sessionId: id });
  expect(edit.detail).toContain(' one\n-two\n+2\n three\n');
  await terminal.shows('Would you like to make');
  await phone.answer(edit, { decision: 'allow' });
  await finished('edit notes.txt two 2');
  expect(readFileSync(notes, 'utf8')).toBe('one\n2\nthree\n');
  expect(await phone.approval(edit)).toMatchObject({ status: 'approved', answeredBy: 'Test device' });

  const recorded = (card, approval: object) =>
    expect.poll(() => phone.approval(card)).toMatchObject(approval);
  async function atKeyboard(prompt: string, dialog: RegExp, ...keys: string[]) {
    await terminal.enter(prompt);
    const card = await phone.card();
    await terminal.shows(dialog);
    terminal.press(...keys);
    return card;
  }

  // Yes to a command that runs until the record has been read, and then fails.
  const slow = 'run until [ -e go ]; do sleep 0.1; done; echo $((6*7)) broke; exit 3';
  await recorded(await atKeyboard(slow, /Would you like to run.*until/s, 'y'), { status: 'approved' });
  writeFileSync(join(workspace, 'go'), '');
  await finished(slow);
  await expect.poll(() => phone.lines(id)).toContain('result: 42 broke\nExit code 3');

  for (const [prompt, dialog] of [
    ['run touch unwanted', /Would you like to run.*unwanted/s],
    ['write unwanted no', /Would you like to make/],
  ] as const) {
    await recorded(await atKeyboard(prompt, dialog, 'Escape'), { status: 'denied' });
    await phone.lastTurn(id, { text: prompt, status: 'cancelled' });
  }
  // No to one call, while a second waits.
  await terminal.enter('work Tidying up: touch first & touch second');
  await expect.poll(phone.pending).toHaveLength(2);
  const both = await phone.pending();
  expect(both.map(({ why }) => why)).toEqual(Array(2).fill('As asked\nTidying up'));
  await terminal.shows(/Would you like to run.*touch (first|second)/s);
  terminal.press('Escape');
  const statuses = async () =>
    (await Promise.all(both.map(phone.approval)))
      .map(({ status }) => status)
      .sort()
      .join();
  await expect.poll(statuses).toMatch(/^denied,(denied|withdrawn)$/);
  await phone.lastTurn(id, { status: 'cancelled' });
  expect(['first', 'second', 'unwanted'].filter(exists)).toEqual([]);

  const chosen = await atKeyboard('ask Which colour? Red Blue', /Take Blue/, 'Down', 'Enter');
  await recorded(chosen, { status: 'approved', answers: [{ answers: [{ optionIds: ['2'] }] }] });
  await finished('ask Which colour? Red Blue');

  // Words as they are written, a prompt in the middle of them, and why the next call is asked for.
  expect((await phone.prompt(id, 'say The cache is stale wait')).status).toBeLessThan(300);
  await expect.poll(async () => (await phone.transcript(id)).streaming?.text).toBe('The cache is stale');
  expect((await phone.steer(id, 'run touch cleared')).status).toBeLessThan(300);
  const clearing = await phone.card();
  expect(clearing.why).toBe('As asked\nThe cache is stale');
  expect(model.requests.at(-1)).toContainEqual({ is: 'user', text: 'run touch cleared' });
  await phone.answer(clearing, { decision: 'allow' });
  await expect.poll(() => phone.session(id)).toMatchObject({ state: 'idle' });
  expect(exists('cleared')).toBe(true);

  // A follow-up prompt, and a denial's note.
  expect((await phone.prompt(id, 'run touch unwanted')).status).toBeLessThan(300);
  await phone.answer(await phone.card(), { decision: 'deny', note: 'Use the makefile.' });
  await finished('run touch unwanted');
  expect(model.told()).toContain('Use the makefile.');
  expect(exists('unwanted')).toBe(false);
  await terminal.shows('run touch unwanted');

  await terminal.enter('ask Which store? SQLite Postgres');
  const question = await phone.card();
  expect(question.questions).toMatchObject([{ options: [{ label: 'SQLite' }, { label: 'Postgres' }] }]);
  await phone.answer(question, { decision: 'allow', answers: [{ questionId: '1', optionIds: ['2'] }] });
  await finished('ask Which store? SQLite Postgres');
  expect(model.told()).toContain('{"answers":["Postgres"]}');

  await terminal.enter('say hold wait');
  await phone.lastTurn(id, { text: 'say hold wait', status: 'running' });
  expect((await phone.cancel(id)).status).toBeLessThan(300);
  await phone.lastTurn(id, { text: 'say hold wait', status: 'cancelled' });

  await terminal.enter('/plan');
  await terminal.shows('Plan mode');
  await terminal.enter('say <proposed_plan>\\nPaint it\\n</proposed_plan>');
  const plan = await phone.card();
  expect(plan.detail).toContain('Paint it');
  await terminal.shows('Implement this plan?');
  await phone.answer(plan, { decision: 'allow' });
  await phone.lastTurn(id, { text: 'Implement the plan.', status: 'answered' });
  await recorded(plan, { status: 'approved', answeredBy: 'Test device' });
  // Only outside plan mode is the model's repeat of its plan a plain message.
  expect((await phone.lines(id)).at(-1)).toContain('<proposed_plan>');
  // No other client can close the terminal's own question.
  await terminal.shows('Implement this plan?');
  terminal.press('Escape');

  // The hook, which the terminal's prompts above went past.
  const exec = run('codex', 'exec', 'edit notes.txt three 3');
  const fromExec = await phone.card();
  expect(fromExec).toMatchObject({ title: 'Edit notes.txt (+1 −1)', omitted: null });
  await phone.answer(fromExec, { decision: 'allow' });
  await exec;
  expect(readFileSync(notes, 'utf8')).toBe('one\n2\n3\n');
  await expect
    .poll(() => phone.detail(fromExec.sessionId))
    .toMatchObject({
      session: { state: 'ended' },
      turns: [{ text: 'edit notes.txt three 3', status: 'answered', answer: 'Finished.' }],
    });

  const refused = run('codex', 'exec', 'work One more file: touch unwanted');
  const unwanted = await phone.card();
  expect(unwanted.why).toBe('As asked\nOne more file');
  await phone.answer(unwanted, { decision: 'deny', note: 'Not from a script.' });
  await refused;
  expect(model.told()).toContain('Not from a script.');
  expect(exists('unwanted')).toBe(false);

  writeFileSync(join(home, '.codex/own.config.toml'), 'model_reasoning_effort = "low"\n');
  const own = openCodex(['--profile', 'own'], { cwd: workspace, env });
  await own.shows(/GPT-5.5 low/i);
  await own.enter('run echo $((7*8)) broke; exit 4');
  const waiting = async () => (await phone.sessions()).find(({ stuck }) => stuck);
  await expect.poll(waiting).toMatchObject({ state: 'needs_you', stuck: 'Codex asks for approval.' });
  const ownId = (await waiting()).id;
  await own.shows('Would you like to run');
  own.press('y');
  await phone.lastTurn(ownId, { status: 'answered', answer: 'Finished.' });
  expect(await phone.lines(ownId)).toEqual([
    'user: run echo $((7*8)) broke; exit 4',
    'call: echo $((7*8)) broke; exit 4',
    'result: 56 broke\nExit code 4',
    'assistant: Finished.',
  ]);
  await own.enter('/quit');
  await expect.poll(() => phone.session(ownId)).toMatchObject({ state: 'ended' });

  await relay.stop();
  await terminal.enter('run touch alone');
  await terminal.shows(/Would you like to run.*touch alone/s);
  expect(exists('alone')).toBe(false);
  terminal.press('y');
  await expect.poll(() => exists('alone')).toBe(true);
}

if (bin) test(WHAT, tour, 240_000);
else skipLoudly(WHAT, HOW_TO_INSTALL_AGENTS);
