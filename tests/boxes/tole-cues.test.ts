import { createHmac } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { realWorld } from '../../server-push-relay/system/world.ts';
import { startRig, TOLE_URL } from '../support/rig.ts';
import { tempDir } from '../support/temp.ts';

const SECRET = 'sixteen bytes or more';

function secretFile(text = `${SECRET}\n`) {
  const file = join(tempDir(), 'secret');
  writeFileSync(file, text);
  return file;
}

async function deliver(
  rig,
  { secret = SECRET, age = 0, box = 'tole', data = {}, tamper = (body) => body } = {},
) {
  const [timestamp, event] = [`${Math.floor(rig.clock.now() / 1000) - age}`, 'approval_requested'];
  const body = JSON.stringify({ v: 1, id: 'd1', type: event, destination: 'nöd', data });
  const signature = createHmac('sha256', secret)
    .update(`v2\n${timestamp}\nd1\n${event}\n${body}`)
    .digest('hex');
  const headers = {
    ...{ 'X-Tole-Timestamp': timestamp, 'X-Tole-Delivery': 'd1', 'X-Tole-Event': event },
    'X-Tole-Signature': `v2=${signature}`,
  };
  const { status } = await fetch(`${rig.url}/hooks/${box}`, { method: 'POST', headers, body: tamper(body) });
  await rig.advance();
  return status;
}

const queueReads = (rig) => rig.tole.requests.filter(({ path }) => path === '/approvals').length;

test('a signed webhook has the queue read at once, and is not believed about what is in it', async () => {
  const rig = await startRig({ webhookSecretFile: secretFile() });
  const { id } = rig.tole.ask();
  expect(await deliver(rig, { data: { approval_id: 'invented' } })).toBe(204);
  expect(rig.state().approvals).toMatchObject([{ remoteId: id, status: 'pending' }]);
});

test.each([
  ['another secret', { secret: 'x'.repeat(20) }, 401],
  ['an old timestamp', { age: 302 }, 401],
  ['a timestamp from the future', { age: -302 }, 401],
  ['a changed body', { tamper: (body) => `${body} ` }, 401],
  ['a body past 16 KiB', { data: { text: 'x'.repeat(16 * 1024) } }, 413],
  ['a box with no webhook', { box: 'desk' }, 404],
  ['no such box', { box: 'other' }, 404],
])('a webhook with %s reads nothing', async (_what, change, status) => {
  const rig = await startRig({ webhookSecretFile: secretFile() });
  const before = queueReads(rig);
  expect(await deliver(rig, change)).toBe(status);
  expect(queueReads(rig)).toBe(before);
});

test('a secret that has gone is told apart from a wrong signature, and fills no log', async () => {
  const webhookSecretFile = secretFile();
  const rig = await startRig({ webhookSecretFile });
  const logged = [...rig.logged];
  rmSync(webhookSecretFile);
  const statuses = await Promise.all(Array.from({ length: 101 }, () => deliver(rig)));
  expect([new Set(statuses), rig.logged]).toEqual([new Set([503, 429]), logged]);
});

test('a short secret is refused at the start', async () => {
  await expect(startRig({ webhookSecretFile: secretFile('short') })).rejects.toThrow('16 bytes or more');
});

test('a change to the session files has the queue read at once, and again if it came during a reading', async () => {
  const sessionsDir = tempDir();
  const rig = await startRig({ sessionsDir });
  let second: { id: string } | undefined;
  rig.network.hosts.set(TOLE_URL, async (request) => {
    const reply = await rig.tole.handle(request);
    if (request.path === '/approvals' && !second) {
      second = rig.tole.ask();
      rig.watched.get(sessionsDir)();
    }
    return reply;
  });
  const first = rig.tole.ask();
  rig.watched.get(sessionsDir)();
  await rig.advance();
  expect(rig.state().approvals.map(({ remoteId }) => remoteId)).toEqual([first.id, second.id]);
  await rig.stop();
  expect(rig.watched.size).toBe(0);
});

test('a storm of changes does not flood tole, and polling goes on through it', async () => {
  const sessionsDir = tempDir();
  const rig = await startRig({ sessionsDir });
  for (let change = 0; change < 1_000; change++) {
    rig.watched.get(sessionsDir)();
    await rig.advance(2);
  }
  expect(queueReads(rig)).toBeLessThan(50);
  expect(await rig.asked()).toMatchObject({ status: 'pending' });
});

test('a real folder reports a write, and a missing one is left to the poll', async () => {
  const folder = tempDir();
  expect(realWorld.watchFolder(join(folder, 'missing'), () => {})).toBeUndefined();
  let changes = 0;
  const stop = realWorld.watchFolder(folder, () => changes++);
  writeFileSync(join(folder, 'one.jsonl'), '{}');
  await expect.poll(() => changes).toBeGreaterThan(0);
  stop();
});
