import { execFile } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { codexPhone } from '../support/agents/codex-phone.ts';
import { makeHome } from '../support/agents/homes.ts';
import { HOW_TO_INSTALL_AGENTS, installedBin } from '../support/agents/installed.ts';
import { descendantsOf, stillRunning } from '../support/agents/processes.ts';
import { openTerminal } from '../support/agents/terminal.ts';
import { afterTest } from '../support/cleanup.ts';
import { builtNod, startRelay } from '../support/relay-process.ts';
import { skipLoudly } from '../support/skipped.ts';

const WHAT = 'a plain codex asks in its terminal and on the phone, and codex exec on the phone';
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
  const terminal = openTerminal(['codex'], { cwd: workspace, env });
  await terminal.shows('Trust all and continue');
  terminal.press('Down', 'Enter');
  await terminal.shows('Use existing model');
  terminal.press('Down', 'Enter');
  await expect.poll(phone.sessions).toMatchObject([{ agent: 'codex', folder: workspace, state: 'idle' }]);
  const [{ id }] = await phone.sessions();
  const finished = (text: string) => phone.lastTurn(id, { text, status: 'answered', answer: 'Finished.' });
  const checkup = await nod('doctor');
  expect(checkup).toMatch(/ok +Codex [\d.]+ answers on its socket/);
  expect(checkup).not.toContain('does not trust');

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

  // The terminal first. On a busy machine the command ends too late to tell how it was answered.
  await terminal.enter('run touch desk');
  const atDesk = await phone.card();
  expect(atDesk.title).toBe('Run touch desk');
  await terminal.shows('Would you like to run');
  terminal.press('y');
  await finished('run touch desk');
  expect(exists('desk')).toBe(true);
  expect((await phone.approval(atDesk)).status).toMatch(/approved|withdrawn/);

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

  // The hook, which the terminal's prompts above went past.
  const exec = run('codex', 'exec', 'edit notes.txt three 3');
  const fromExec = await phone.card();
  expect(fromExec).toMatchObject({ title: 'Edit notes.txt (+1 −1)', omitted: null });
  await phone.answer(fromExec, { decision: 'allow' });
  await exec;
  expect(readFileSync(notes, 'utf8')).toBe('one\n2\n3\n');
  expect(await phone.detail(fromExec.sessionId)).toMatchObject({
    session: { state: 'ended' },
    turns: [{ text: 'edit notes.txt three 3', status: 'answered', answer: 'Finished.' }],
  });

  const refused = run('codex', 'exec', 'run touch unwanted');
  await phone.answer(await phone.card(), { decision: 'deny', note: 'Not from a script.' });
  await refused;
  expect(model.told()).toContain('Not from a script.');
  expect(exists('unwanted')).toBe(false);

  await relay.stop();
  await terminal.enter('run touch alone');
  await terminal.shows(/Would you like to run.*touch alone/s);
  expect(exists('alone')).toBe(false);
  terminal.press('y');
  await expect.poll(() => exists('alone')).toBe(true);
}

if (bin) test(WHAT, tour, 240_000);
else skipLoudly(WHAT, HOW_TO_INSTALL_AGENTS);
