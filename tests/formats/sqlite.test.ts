import { copyFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { migrations } from '../../server-push-relay/store/migrations.ts';
import { Database } from '../../server-push-relay/store/sqlite.ts';
import { addTextFunctions } from '../../server-push-relay/store/store.ts';
import { afterTest } from '../support/cleanup.ts';
import { apiClient } from '../support/relay-process.ts';
import { startRig } from '../support/rig.ts';
import { tempDir } from '../support/temp.ts';

const samples = readdirSync(import.meta.dirname).filter((name) => name.startsWith('sqlite-'));

test("today's format has a sample", () => {
  expect(samples, 'run tests/formats/make-sqlite.ts').toContain(`sqlite-${migrations.length}`);
});

describe.each(samples)('%s', (sample) => {
  const facts = JSON.parse(readFileSync(join(import.meta.dirname, sample, 'facts.json'), 'utf8'));

  function copy() {
    const data = tempDir();
    copyFileSync(join(import.meta.dirname, sample, 'nod.db'), join(data, 'nod.db'));
    return data;
  }

  /** Its boxes are out of reach, so all that the relay knows comes from the file. */
  async function open() {
    const rig = await startRig({
      data: copy(),
      now: facts.now,
      url: 'https://nod.test',
      tole: 'http://away.test',
    });
    const [phone, agent] = [facts.tokens.phone, facts.tokens.agent].map((token) => apiClient(rig.url, token));
    return { rig, phone, agent };
  }

  test('the migrations that made it are unchanged', () => {
    const [stored, rebuilt] = [new Database(join(copy(), 'nod.db')), new Database(':memory:')];
    afterTest(() => [stored.close(), rebuilt.close()]);
    addTextFunctions(rebuilt);
    for (const sql of migrations.slice(0, stored.pragma('user_version', { simple: true }))) rebuilt.exec(sql);
    const schemaOf = (db) => db.prepare('SELECT name, sql FROM sqlite_schema ORDER BY name').all();
    expect(schemaOf(rebuilt)).toEqual(schemaOf(stored));
  });

  test('it reads as it did', async () => {
    const { rig, phone } = await open();
    // The version is the relay's own, and not stored.
    for (const [path, { version: _, nextAfter: _end, ...reply }] of Object.entries(facts.replies)) {
      const { body } = await phone('GET', path);
      // Format 2 had no entry for a turn's end.
      if (sample === 'sqlite-2' && body.entries)
        expect(body.entries.pop()).toMatchObject({ type: 'end', status: 'answered' });
      expect(body, path).toMatchObject(reply);
    }
    const { approvals, boxes, sessions } = (await phone('GET', '/api/state')).body;
    for (const { id, digest, status, detail } of facts.approvals)
      expect(approvals.find((approval) => approval.id === id)).toMatchObject({ digest, status, detail });
    expect(boxes.map(({ kind }) => kind).sort()).toEqual(facts.boxKinds ?? ['desk', 'gurtos', 'tole']);
    expect(boxes.find(({ kind }) => kind === 'desk').spending.approvalThresholdCents).toBe(5_000);
    expect(sessions.map(({ title }) => title)).toEqual(
      expect.arrayContaining(['say hello', 'Restock the lab']),
    );
    const detail = await phone('GET', `/api/boxes/tole/sessions/${facts.sessionId}`);
    expect(detail.body.turns).toMatchObject(facts.turns);
    expect((await rig.terminal('GET', '/agent/tasks')).tasks).toMatchObject(facts.tasks);
    expect(rig.logged.filter((line) => /damaged|Could not/.test(line))).toEqual([]);
  });

  test('the pushes that were due are sent, and no others', async () => {
    const { rig } = await open();
    const pushed = new Set();
    const toNtfy = [];
    for (const host of ['phone.push.test', 'tablet.push.test'])
      rig.network.hosts.set(`https://${host}`, () => pushed.add(host) && { status: 201 });
    rig.network.hosts.set(
      'https://ntfy.test',
      ({ body }) => toNtfy.push(JSON.parse(body)) && { status: 200 },
    );
    await rig.advance(30_000);
    expect([...pushed]).toEqual(['tablet.push.test']);
    // A request that still waits gets its buttons back, without a sound.
    expect(toNtfy).toMatchObject([{ title: expect.stringMatching(/^Still waiting/), priority: 2 }]);
  });

  test('its code and button still work, and what was done is not done again', async () => {
    const { rig, agent } = await open();
    const paired = await apiClient(rig.url)('POST', '/api/pair', { code: facts.pairingCode, name: 'Laptop' });
    expect(paired.body.device.role).toBe('approver');

    await fetch(`${rig.url}/ntfy/decision`, { method: 'POST', headers: facts.approveButton });
    expect((await agent('POST', '/agent/ask', facts.openQuestion)).body.approved).toBe(true);

    expect((await agent('POST', '/agent/spend', facts.paidCall)).body).toMatchObject({
      granted: false,
      status: 'settled',
    });
    if (facts.choice)
      expect((await agent('POST', '/agent/ask', facts.choice)).body).toMatchObject({
        choices: ['eu'],
        note: 'Closer to home',
      });
    const retried = rig.relay.sessions.start(
      'tole',
      { requestId: 'first-request', goal: 'say hello' },
      'Pixel',
    );
    expect((await rig.settle(retried)).id).toBe(facts.sessionId);
  });
});
