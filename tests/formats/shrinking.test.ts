import { copyFileSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Database } from '../../server-push-relay/store/sqlite.ts';
import { addTextFunctions } from '../../server-push-relay/store/store.ts';
import { startAcpRig } from '../support/acp/rig.ts';
import { startRig } from '../support/rig.ts';
import { storedBytes } from '../support/secrets.ts';
import { tempDir } from '../support/temp.ts';

const DAY = 86_400_000;
const LONG = 'the okapi report '.repeat(60_000);
const sizeOf = (file: string) =>
  statSync(file).size + (statSync(`${file}-wal`, { throwIfNoEntry: false })?.size ?? 0);

function fileAndWithdraw(rig, count: number) {
  const desk = rig.relay.desk.apiFor();
  for (let n = 0; n < count; n++)
    desk.withdraw(desk.ask({ question: 'Send the okapi report?', detail: LONG }));
}

test.each([1, 2])('an upgrade from format %i takes no more room, and can give it back', async (format) => {
  const [data, sample] = [tempDir(), join(import.meta.dirname, `sqlite-${format}`)];
  const file = join(data, 'nod.db');
  copyFileSync(join(sample, 'nod.db'), file);
  const db = new Database(file);
  addTextFunctions(db);
  db.prepare(
    "UPDATE approvals SET content = json_set(content, '$.detail', ?) WHERE settledAt IS NOT NULL",
  ).run(LONG);
  db.close();
  const before = sizeOf(file);
  const { now } = JSON.parse(readFileSync(join(sample, 'facts.json'), 'utf8'));
  const rig = await startRig({ data, now, tole: 'http://away.test' });
  await rig.advance(1_000);
  expect(sizeOf(file)).toBeLessThan(1.25 * before);

  rig.clock.skip(400 * DAY);
  await rig.restart();
  await rig.advance(5_000);
  expect(sizeOf(file)).toBeLessThan(before / 2);
  expect(storedBytes(data).includes('okapi report')).toBe(false);
});

test('history that has passed its time leaves the file, once no reader or full disk is in the way', async () => {
  const data = tempDir();
  const file = join(data, 'nod.db');
  const rig = await startRig({ data });
  fileAndWithdraw(rig, 3);
  rig.clock.skip(400 * DAY);
  await rig.restart();
  const reader = new Database(file, { readonly: true });
  reader.exec('BEGIN; SELECT count(*) FROM approvals');
  rig.relay.store.run('PRAGMA query_only = true');
  await rig.advance(1_000);
  rig.relay.store.run('PRAGMA query_only = false');
  await rig.advance(65_000);
  expect(storedBytes(data).includes('okapi report')).toBe(true);

  reader.close();
  await rig.advance(65_000);
  expect(storedBytes(data).includes('okapi report')).toBe(false);
  expect(sizeOf(file)).toBeLessThan(LONG.length);
});

test('so does the conversation of a box that is removed', async () => {
  const rig = await startAcpRig();
  await rig.ended(await rig.start('the okapi report then stream 20 10000'));
  const data = join(rig.relay.store.file, '..');
  expect(storedBytes(data).includes('okapi report')).toBe(true);
  await rig.relay.catalog.remove(rig.boxId);
  await rig.advance(1_000);
  expect(['okapi report', 'xxxxxxxxxx'].filter((text) => storedBytes(data).includes(text))).toEqual([]);
});
