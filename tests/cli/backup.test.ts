import { once } from 'node:events';
import { copyFileSync, existsSync, readdirSync, readFileSync, statSync, watch, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Database } from '../../server-push-relay/store/sqlite.ts';
import { projectRoot, runNod, startRelay } from '../support/relay-process.ts';
import { tempDir } from '../support/temp.ts';

const FORMAT_1 = join(projectRoot, 'tests/formats/sqlite-1/nod.db');

function oldData() {
  const data = tempDir();
  copyFileSync(FORMAT_1, join(data, 'nod.db'));
  return data;
}

function namesIn(file: string, table = 'devices') {
  const db = new Database(file);
  const names = db.prepare(`SELECT name FROM ${table} ORDER BY rowid`).pluck().all();
  db.close();
  return names;
}

/** Ann paired before the backup, and Bob after it. The kill leaves Bob in the WAL alone. */
async function killedAfterBackup() {
  const relay = await startRelay();
  const file = join(tempDir(), 'backup.db');
  const ann = await relay.pair({ name: 'Ann' });
  await relay.nod('backup', file);
  const bob = await relay.pair({ name: 'Bob' });
  const whileRunning = await relay.nod('restore', file);
  await relay.kill();
  return { relay, file, ann, bob, whileRunning, database: join(relay.dataDir, 'nod.db') };
}

test.each(['SIGINT', 'SIGKILL'])('a backup cut off by %s leaves nothing under its name', async (signal) => {
  const [data, folder] = [oldData(), tempDir()];
  new Database(join(data, 'nod.db')).exec('CREATE TABLE ballast AS SELECT zeroblob(100000000)').close();
  const watcher = watch(folder);
  const run = runNod(['backup', join(folder, 'b.db'), '--data', data]);
  await once(watcher, 'change');
  run.child.kill(signal);
  watcher.close();
  const { code, stderr } = await run;
  expect(existsSync(join(folder, 'b.db'))).toBe(false);
  for (const name of readdirSync(folder)) expect(statSync(join(folder, name)).mode & 0o077).toBe(0);
  if (signal === 'SIGINT')
    expect([code, stderr, readdirSync(folder)]).toEqual([
      2,
      'nod: Interrupted. No backup was written.\n',
      [],
    ]);
});

test('a backup never replaces a file', async () => {
  const file = join(tempDir(), 'b.db');
  writeFileSync(file, 'mine');
  expect((await runNod(['backup', file, '--data', oldData()])).stderr).toContain('already exists');
  expect(readFileSync(file, 'utf8')).toBe('mine');
});

test('a database from before an upgrade is backed up and read as it is, and restores into a new folder', async () => {
  const [data, file, dataDir] = [oldData(), join(tempDir(), 'b.db'), join(tempDir(), 'new', 'nod')];
  new Database(join(data, 'nod.db')).exec('PRAGMA journal_mode = WAL').close();
  const before = readFileSync(join(data, 'nod.db'));
  expect((await runNod(['backup', file, '--data', data])).code).toBe(0);
  const log = (await runNod(['log', '--json', '--data', data])).stdout;
  expect(JSON.parse(log).length).toBeGreaterThan(2);
  expect(readFileSync(join(data, 'nod.db')).equals(before)).toBe(true);

  expect(await runNod(['restore', file, '--data', dataDir])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('There was no database to replace'),
  });
  expect([dataDir, join(dataDir, 'nod.db')].map((path) => statSync(path).mode & 0o077)).toEqual([0, 0]);
  // The allow that was on its way may have been used or taken back since.
  const [sending, ...others] = JSON.parse(log);
  expect(sending.status).toBe('sending');
  expect(JSON.parse((await runNod(['log', '--json', '--data', dataDir])).stdout)).toEqual([
    expect.objectContaining({ id: sending.id, status: 'pending', verdict: null, answers: sending.answers }),
    ...others,
  ]);
});

test('a restore waits for the relay to stop, and keeps the old database so that it can be undone', async () => {
  const { relay, file, ann, bob, whileRunning } = await killedAfterBackup();
  expect(whileRunning).toMatchObject({ code: 2, stderr: expect.stringContaining('Stop it') });
  const statuses = async () => {
    await relay.start();
    const replies = [await ann.api('GET', '/api/me'), await bob.api('GET', '/api/me')];
    await relay.stop();
    return replies.map(({ status }) => status);
  };
  const [, kept] = /kept as (\S+)/.exec((await relay.nod('restore', file)).stdout);
  expect(await statuses()).toEqual([200, 401]);
  expect((await relay.nod('restore', kept)).code).toBe(0);
  expect(await statuses()).toEqual([200, 200]);
});

test('a damaged database is kept byte for byte, with its WAL', async () => {
  const { relay, file, database } = await killedAfterBackup();
  writeFileSync(database, 'rubbish'.repeat(1000));
  const wal = readFileSync(`${database}-wal`);
  const [, kept] = /kept as (\S+)/.exec((await relay.nod('restore', file)).stdout);
  expect([readFileSync(kept, 'utf8'), readFileSync(`${kept}-wal`).equals(wal)]).toEqual([
    'rubbish'.repeat(1000),
    true,
  ]);
  // Nothing is left to say whether she was revoked since, so she waits to be confirmed.
  expect([namesIn(database), namesIn(database, 'unconfirmed')]).toEqual([[], ['Ann']]);
});

test('a file that is not a whole backup is refused, and nothing changes', async () => {
  const [data, file, sound] = [oldData(), join(tempDir(), 'b.db'), readFileSync(FORMAT_1)];
  const made = (sql: string, from?: Buffer) =>
    new Database(from && Buffer.from(from).fill(1, 18, 20)).exec(sql).serialize();
  expect((await runNod(['restore', file, '--data', data])).stderr).toContain('There is no file');
  for (const [bytes, cause] of [
    ['', 'is empty'],
    [sound.subarray(0, 40_960), 'cut short'],
    [sound.subarray(0, -1), 'cut short'],
    [Buffer.from(sound).fill(0xa5, 8192, 12_288), 'damaged'],
    ['notes\n'.repeat(200), 'not a backup of Nod'],
    [made('CREATE TABLE notes (text); PRAGMA user_version = 1'), 'not a backup of Nod'],
    [made('CREATE TABLE notes (text); PRAGMA user_version = 999'), 'not a backup of Nod'],
    [made('PRAGMA user_version = 999', sound), 'newer Nod'],
  ]) {
    writeFileSync(file, bytes);
    expect(await runNod(['restore', file, '--data', data])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(cause),
    });
  }
  expect(readdirSync(data).sort()).toEqual(['nod.db', 'relay.lock']);
  expect(readFileSync(join(data, 'nod.db')).equals(sound)).toBe(true);
});
