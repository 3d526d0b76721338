import { execFileSync, spawnSync } from 'node:child_process';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { limits } from '#protocol/limits.ts';
import { startAcpRig } from '../support/acp/rig.ts';
import { softwarePasskey } from '../support/authenticator.ts';
import { afterTest } from '../support/cleanup.ts';
import { startDesk } from '../support/desk.ts';
import { findProgram } from '../support/find-program.ts';
import { startGurtosRig } from '../support/gurtos/rig.ts';
import { builtApp, runNod } from '../support/relay-process.ts';
import { MINUTE, startRig, TOLE_URL } from '../support/rig.ts';
import { testIf } from '../support/skipped.ts';
import { tempDir } from '../support/temp.ts';
import { startSimulatedTole } from '../support/tole/simulator.ts';

const noRoom = {
  status: 507,
  body: { error: { code: 'storage', message: expect.stringMatching(/free space/) } },
};

/** A cap on pages would still let a row change in place, so these tests have SQLite refuse every write. */
const refuseWrites = (rig, refuse = true) => rig.relay.store.run(`PRAGMA query_only = ${refuse}`);

const prlimit = findProgram('prlimit');

testIf(prlimit, 'Install util-linux, which has prlimit.')(
  'a process that cannot write refuses a tap clearly, and takes it once it can',
  async () => {
    const tole = await startSimulatedTole();
    afterTest(tole.stop);
    tole.ask();
    const { relay, api, pending, answer } = await startDesk({ tole });
    const [approval] = await pending(1);
    const { code } = await relay.terminal('POST', '/api/passkey-codes');
    const key = softwarePasskey((await api('GET', '/api/gate')).body.origin);
    async function enrol() {
      const begun = await api('POST', '/api/passkeys/options', { code });
      if (begun.status !== 200) return begun;
      return api('POST', '/api/passkeys', { credential: key.create(begun.body.options) });
    }
    const limitFiles = (bytes) => execFileSync(prlimit, [`--pid=${relay.pid}`, `--fsize=${bytes}:`]);

    limitFiles(0);
    expect(await answer('allow', approval)).toMatchObject(noRoom);
    expect(await relay.nod('ask', 'Deploy?')).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/free space/),
    });
    expect(await enrol()).toMatchObject(noRoom);
    expect(await relay.nod('doctor')).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/fail +No answer can be stored\n +Fix: .*free space/),
    });
    expect([await pending(1), tole.decisions]).toEqual([[approval], []]);

    limitFiles('unlimited');
    expect((await relay.nod('doctor')).stdout).toMatch(/ok +The relay can write/);
    expect([(await enrol()).status, (await enrol()).status]).toEqual([200, 400]);
    expect((await answer('deny', approval)).status).toBeLessThan(300);
    await expect.poll(() => tole.applied).toEqual([{ id: approval.remoteId, decision: 'deny' }]);
  },
);

/** Runs a script that has a 2 MB disk of its own at `folder`, where Linux lets a user mount one. */
const onSmallDisk = (folder: string, script: string, env = {}) =>
  spawnSync('unshare', ['-Urm', 'sh', '-ec', `mount -t tmpfs -o size=2m none "$DISK"\n${script}`], {
    env: { PATH: process.env.PATH, DISK: folder, ...env },
    encoding: 'utf8',
    timeout: 40_000,
  });

const mayMount = onSmallDisk(tmpdir(), '').status === 0;

for (const state of ['running', 'TERM', 'KILL'])
  testIf(mayMount, 'Let this user mount a tmpfs with unshare.')(
    `a full disk can be backed up and read (relay: ${state})`,
    async () => {
      const [disk, out] = [tempDir(), tempDir()];
      const script = `
    "$NODE" "$NOD" serve --port 0 >/dev/null 2>&1 & relay=$!
    trap 'kill -KILL $relay 2>/dev/null || true' EXIT
    until [ -e "$DISK/relay.json" ]; do kill -0 $relay; sleep 0.05; done
    "$NODE" "$NOD" ask Deploy? --key k --timeout 0.01 || true
    if [ ${state} != running ]; then kill -${state} $relay; wait $relay || true; fi
    cat /dev/zero > "$DISK/filler" || true
    if [ ${state} = running ]; then "$NODE" "$NOD" doctor || echo "doctor: $?"; fi
    "$NODE" "$NOD" log
    "$NODE" "$NOD" backup "$OUT/b.db"`;
      const env = {
        NODE: process.execPath,
        NOD: join(builtApp, '../relay/nod.js'),
        NOD_DATA: disk,
        OUT: out,
      };
      const { status, stdout, stderr } = onSmallDisk(disk, script, env);
      expect([status, stdout], stderr).toEqual([0, expect.stringContaining('Deploy?')]);
      if (state === 'running') expect(stdout).toMatch(/No answer can be stored.*doctor: 1/s);
      await runNod(['restore', join(out, 'b.db'), '--data', out]);
      expect((await runNod(['log', '--data', out])).stdout).toContain('Deploy?');
    },
  );

test('a database that cannot grow refuses a question, and files it once it can', async () => {
  const rig = await startRig();
  const { store } = rig.relay;
  const ask = () => rig.terminal('POST', '/agent/ask', { question: 'x'.repeat(30_000), waitSeconds: 0 });
  store.get('PRAGMA max_page_count = 1');
  await expect(ask()).rejects.toThrow(/disk is full.*free space/);
  expect(rig.state().approvals).toEqual([]);
  store.get('PRAGMA max_page_count = 1000000');
  expect(await ask()).toMatchObject({ pending: true, approved: false });
  expect(rig.state().approvals).toHaveLength(1);
});

test('a question that the desk stored but the inbox could not is not reported as failed', async () => {
  const rig = await startRig();
  const { store } = rig.relay;
  const { page_count: pages } = store.get('PRAGMA page_count');
  // Room for the desk's copy of the question, and not for the inbox's.
  store.get(`PRAGMA max_page_count = ${pages + 20}`);
  const reply = await rig.terminal('POST', '/agent/ask', { question: 'x'.repeat(30_000), waitSeconds: 0 });
  expect([reply.status, rig.state().approvals]).toEqual(['pending', []]);
  store.get('PRAGMA max_page_count = 1000000');
  await rig.advance(1_000);
  expect(rig.state().approvals).toMatchObject([{ status: 'pending' }]);
});

test('a box whose asks cannot be stored does not pass for one with none', async () => {
  const rig = await startRig();
  refuseWrites(rig);
  const { id } = rig.tole.ask();
  await rig.advance(MINUTE);
  expect(rig.box()).toMatchObject({ status: 'unreachable', problem: expect.stringMatching(/free space/) });
  expect(rig.logged.filter((line) => line.includes('free space'))).toHaveLength(1);
  refuseWrites(rig, false);
  await rig.advance(5_000);
  expect([rig.box().status, rig.approval(id).status]).toEqual(['online', 'pending']);
});

test('nor does a GurtOS box', async () => {
  const { rig, gurtos, box, seen } = await startGurtosRig();
  refuseWrites(rig);
  const ask = gurtos.ask(gurtos.addTask(), { question: 'Go on?' });
  await rig.advance(MINUTE);
  expect(box()).toMatchObject({ status: 'unreachable', problem: expect.stringMatching(/free space/) });
  expect(rig.logged.filter((line) => line.includes('free space'))).toHaveLength(1);
  refuseWrites(rig, false);
  expect([(await seen(ask, 6_000)).status, box().status]).toEqual(['pending', 'online']);
});

test('an answer is not posted until the start of its post can be stored', async () => {
  const rig = await startRig({ generation: 'classic' });
  const approval = await rig.asked();
  rig.network.down.add(TOLE_URL);
  await rig.decide(approval, 'allow');
  refuseWrites(rig);
  rig.network.down.clear();
  await rig.advance(MINUTE);
  expect([rig.approval(approval.remoteId).status, rig.tole.decisions]).toEqual(['sending', []]);
  refuseWrites(rig, false);
  await rig.advance(5_000);
  expect([rig.approval(approval.remoteId).status, rig.tole.resumes.length]).toEqual(['approved', 1]);
});

test("the box's reply is kept until it can be stored, and the post is not repeated", async () => {
  const rig = await startRig({ generation: 'classic' });
  const approval = await rig.asked();
  const release = rig.tole.fault(/decision$/, 'hold');
  await rig.decide(approval, 'allow');
  refuseWrites(rig);
  release();
  await rig.advance(MINUTE);
  expect(rig.approval(approval.remoteId).status).toBe('sending');
  refuseWrites(rig, false);
  await rig.advance(5_000);
  expect([rig.approval(approval.remoteId).status, rig.tole.decisions.length]).toEqual(['approved', 1]);
});

test('a right code that could not be stored does not count as a guess', async () => {
  const rig = await startRig();
  const { api } = rig.pair();
  const { code } = rig.relay.invite('owner');
  const pair = () => api('POST', '/api/pair', { code, name: 'Laptop' });
  refuseWrites(rig);
  for (let tries = 0; tries < 25; tries++) expect(await pair()).toMatchObject(noRoom);
  refuseWrites(rig, false);
  expect((await pair()).status).toBe(200);
});

test('an agent that talks on past the room in memory leaves a note of the gap, and its request still comes', async () => {
  const { unstoredBytesPerBox } = limits;
  afterTest(() => Object.assign(limits, { unstoredBytesPerBox }));
  Object.assign(limits, { unstoredBytesPerBox: 100_000 });
  const rig = await startAcpRig();
  const session = await rig.start('wait then stream 100 10000 then run ls');
  await rig.until(() => rig.agent.held.size > 0);
  refuseWrites(rig);
  rig.agent.release();
  await rig.until(() => rig.relay.boxes.get(rig.boxId).heldBytes() > 1_000);
  refuseWrites(rig, false);
  await rig.advance(2_000);
  expect((await rig.card(session)).subject).toBe('ls');
  const lines = await rig.lines(session);
  expect(lines.filter((line) => line.startsWith('note: Some of this conversation is missing'))).toHaveLength(
    1,
  );
  expect(lines.join('').length).toBeLessThan(200_000);
});
