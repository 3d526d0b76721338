import { expect, test } from 'vitest';
import { migrations } from '../../server-push-relay/store/migrations.ts';
import { Database } from '../../server-push-relay/store/sqlite.ts';
import { addTextFunctions, Store } from '../../server-push-relay/store/store.ts';
import { MINUTE, startRig } from '../support/rig.ts';
import { reportEvent } from '../support/terminal-link.ts';
import { createToleMachine } from '../support/tole/simulator.ts';

const tablesWith = (store, words: string) =>
  store
    .all("SELECT name FROM sqlite_schema WHERE type = 'table'")
    .map(({ name }) => name)
    .filter((name) =>
      JSON.stringify(store.all(`SELECT * FROM ${name}`))
        .toLowerCase()
        .includes(words),
    );

test('removing a box deletes what was said in its sessions, and nothing of another box', async () => {
  const rig = await startRig();
  const owner = rig.pair();
  const report = (agent, event) => reportEvent(rig.terminal, { agent, id: 's' }, event, rig.clock.now());
  await report('claude', { type: 'began', text: 'Private prompt' });
  await report('claude', { type: 'ended', status: 'answered', answer: 'Private answer' });
  await report('claude', { type: 'began', text: 'Private and running' });
  await report('claude', { type: 'stuck', text: 'Private question' });
  await report('codex', { type: 'began', text: 'Kept prompt' });
  const read = (box) => owner.api('GET', `/api/boxes/${box}_terminal/sessions/s`);
  expect(JSON.stringify((await read('claude')).body)).toContain('Private answer');

  rig.relay.catalog.remove('claude_terminal');
  for (const then of [() => rig.advance(MINUTE), () => rig.restart()]) {
    await then();
    expect((await read('claude')).status).toBe(404);
    expect(JSON.stringify(rig.state())).not.toContain('Private');
    expect(tablesWith(rig.relay.store, 'private ')).toEqual([]);
    expect((await read('codex')).body.turns[0].text).toBe('Kept prompt');
  }
});

test('a turn that is still under way on a removed tole writes nothing back', async () => {
  const rig = await startRig();
  const other = createToleMachine({ now: rig.clock.now });
  rig.network.hosts.set('http://other.test', other.handle);
  const { id } = await rig.settle(rig.relay.catalog.add({ url: 'http://other.test', token: other.token }));
  const start = { requestId: 'request-1', goal: 'Private goal' };
  const started = await rig.settle(rig.pair().api('POST', `/api/boxes/${id}/sessions`, start));
  expect(started.body.session.boxId).toBe(id);

  rig.relay.catalog.remove(id);
  await rig.advance(MINUTE);
  other.stop();
  expect(tablesWith(rig.relay.store, 'private ')).toEqual([]);
  expect(rig.state().sessions.filter(({ boxId }) => boxId === id)).toEqual([]);
});

test('the upgrade deletes what boxes that were removed before it left behind', () => {
  const db = new Database(':memory:');
  addTextFunctions(db);
  db.exec(
    `${migrations[0]}${migrations[1]} PRAGMA user_version = 2; INSERT INTO boxes VALUES ('kept', 'Kept', 'tole', '{}');`,
  );
  for (const box of ['gone', 'kept', 'tole'])
    db.exec(`INSERT INTO sessions VALUES ('${box}', 's', 1, 0, '{}', '');
      INSERT INTO turns (id, boxId, sessionId, kind, status, urgent, startedAt, text)
      VALUES ('${box}', '${box}', 's', 'prompt', 'answered', 0, 0, 'Hello')`);
  const store = new Store(db);
  for (const table of ['sessions', 'entries'])
    expect(store.all(`SELECT DISTINCT boxId FROM ${table} ORDER BY boxId`)).toEqual([
      { boxId: 'kept' },
      { boxId: 'tole' },
    ]);
});
