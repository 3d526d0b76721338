import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { describeAct } from '../../server-push-relay/boxes/acts/describe.ts';
import { Box } from '../../server-push-relay/boxes/box.ts';
import { Database } from '../../server-push-relay/store/sqlite.ts';
import { startRig } from '../support/rig.ts';
import { tempDir } from '../support/temp.ts';

const folder = '/home/ada/shop';
const TOKEN = `ghp_${'a1B2c3D4e5F6'.repeat(3)}`;

/** A box of this kind with one session, whose asks a test makes. */
async function start(kind = 'terminal') {
  const rig = await startRig();
  const asks = new Map();
  let outcome = {};
  class Scripted extends Box {
    kind = kind;
    postLingersMs = 0;
    url = null;
    start = () => this.setHealth('online');
    stop() {}
    explainGone = () => ({ status: 'withdrawn' });
    look = async (id) => ({
      ...asks.get(id),
      decide: async () => ({ result: 'settled', outcome: { status: 'approved', ...outcome } }),
    });
  }
  const box = new Scripted({ id: 'agent', name: 'Claude Code' }, rig.world);
  rig.relay.boxes.add(box);
  const agent = kind === 'terminal' ? 'claude' : undefined;
  const sessions = [{ id: 'session-1', busy: true, title: 'Fix the checkout', folder, agent }];
  box.emit('sessions', { sessions, readAt: rig.clock.now() });
  async function ask(remoteId, { description, lastWords, ...fields } = {}) {
    const call = { kind: 'command', tool: 'Bash', command: 'npm test', description };
    const described = await describeAct(call, { folder, workspace: folder }, lastWords);
    const now = rig.clock.now();
    asks.set(remoteId, {
      ...described,
      remoteId,
      sessionId: 'session-1',
      createdAt: now,
      expiresAt: null,
      outcome: null,
      ...fields,
    });
    box.emit('asks', { asks: [asks.get(remoteId)], complete: false, readAt: now });
    await rig.advance();
    return rig.approval(remoteId);
  }
  return { rig, ask, endsWith: (fields) => (outcome = fields) };
}

const SAID = {
  description: 'Run the tests',
  lastWords: 'I changed **the rounding**, so `cart.ts` needs a check.',
};
const WHOLE = 'Run the tests\nI changed the rounding, so cart.ts needs a check.';

test.each([
  ['terminal', 'owner', WHOLE],
  ['terminal', 'approver', 'Run the tests'],
  ['acp', 'approver', WHOLE],
])('on a box of kind %s, every reply and push tells an %s only what it may read', async (kind, role, why) => {
  const { rig, ask } = await start(kind);
  const { api, received } = rig.subscriber(role);
  const { id, digest } = await ask('a', SAID);
  const replies = [
    { body: received[0].data },
    await api('GET', '/api/state'),
    await api('GET', '/api/history'),
    await api('GET', `/api/approvals/${id}`),
    await api('POST', `/api/approvals/${id}/decision`, { decision: 'allow', digest: 'another' }),
    await api('POST', `/api/approvals/${id}/withdrawal`, { answerId: 'never-sent' }),
    await api('POST', `/api/approvals/${id}/decision`, { decision: 'allow', digest }),
  ];
  for (const { body } of replies) {
    expect((body.approval ?? body.approvals[0]).why).toBe(why);
    expect(JSON.stringify(body).includes('rounding')).toBe(why === WHOLE);
    expect(JSON.stringify(body)).not.toContain('lastWords');
  }
  if (why !== WHOLE) expect((await api('GET', '/api/history?q=rounding')).body.approvals).toEqual([]);
});

test('words that come later change neither the digest nor the round, and outlast a restart', async () => {
  const { rig, ask } = await start();
  const phone = rig.subscriber();
  const { id, digest } = await ask('a');
  expect(await ask('a', SAID)).toMatchObject({ id, digest, why: 'Run the tests', reason: null });
  expect(phone.received).toHaveLength(1);
  await rig.restart();
  expect((await phone.api('GET', `/api/approvals/${id}`)).body.approval.why).toBe(WHOLE);
});

test('it is masked before it is cut, and last words keep their end', async () => {
  const { rig, ask } = await start();
  const description = `${'x '.repeat(142)}${TOKEN} and more ${'y'.repeat(9_000)}`;
  const { id } = await ask('a', {
    description,
    lastWords: `${'Some old news. '.repeat(900)}Now using ${TOKEN} to push.`,
  });
  const { why } = (await rig.pair().api('GET', `/api/approvals/${id}`)).body.approval;
  expect(why).toMatch(/\n…Some old news\..* Now using ‹secret› to push\.$/);
  expect(why.length).toBeLessThan(710);
  expect(JSON.stringify(rig.relay.store.all('SELECT * FROM approvals'))).not.toContain('ghp_');
});

test('a push names project and session, says the command once, and marks the claim', async () => {
  const { rig, ask } = await start();
  const [owner, approver] = [rig.subscriber(), rig.subscriber('approver', { name: 'Sam' })];
  await ask('a', { lastWords: 'All done.\nNow **checking** it.' });
  expect(owner.received[0]).toMatchObject({
    title: 'Run a command · shop · Fix the checkout',
    body: `npm test\nThe agent says: “Now checking it.”\nOn Claude Code in ${folder}`,
    data: { actions: [{ action: 'allow' }, { action: 'deny' }] },
  });
  expect(approver.received[0]).toMatchObject({
    title: 'Run a command · shop · session-1',
    body: `npm test\nOn Claude Code in ${folder}`,
  });
});

test('only an owner is told what a terminal’s agent said at the end', async () => {
  const { rig } = await start();
  const [owner, approver] = [rig.subscriber(), rig.subscriber('approver', { name: 'Sam' })];
  const box = rig.relay.boxes.get('agent');
  box.emit('turn', { sessionId: 'session-1', began: { kind: 'prompt', text: 'Go', by: 'Pixel' } });
  box.emit('turn', { sessionId: 'session-1', end: { status: 'answered', answer: 'It **works**.' } });
  await rig.advance();
  expect(owner.received).toMatchObject([{ title: 'Finished: shop · Fix the checkout', body: 'It works.' }]);
  expect(approver.received).toMatchObject([
    { title: 'Finished: shop · session-1', body: 'Only an owner can read what it said.' },
  ]);
});

test.each([
  [{ reason: 'It took a while.' }, 1],
  [{ ranNothing: true }, 0],
])('a rule is made by whether the allow ran, and not by its having a reason: %o', async (outcome, rules) => {
  const { rig, ask, endsWith } = await start();
  endsWith(outcome);
  const { id, digest } = await ask('a');
  await rig
    .pair()
    .api('POST', `/api/approvals/${id}/decision`, { decision: 'allow', digest, remember: 'command' });
  expect(rig.approval('a').status).toBe('approved');
  expect(rig.relay.inbox.rules.all()).toHaveLength(rules);
});

test('an answer is the terminal’s by its field, and not by who is named', async () => {
  const { ask } = await start();
  const named = await ask('a', { outcome: { status: 'approved', by: 'the terminal' } });
  expect(named.inTerminal).toBeUndefined();
  expect(await ask('b', { outcome: { status: 'denied', inTerminal: true } })).toMatchObject({
    ...{ inTerminal: true, answeredBy: 'the terminal', answeredVia: 'box' },
  });
});

test('an answer that format 2 named as the terminal’s gains the field', async () => {
  const data = tempDir();
  copyFileSync(new URL('../formats/sqlite-2/nod.db', import.meta.url), join(data, 'nod.db'));
  const db = new Database(join(data, 'nod.db'));
  const { id } = db.prepare("SELECT id FROM approvals WHERE status = 'approved'").get();
  db.prepare("UPDATE approvals SET answeredBy = 'the terminal', answeredVia = 'box' WHERE id = ?").run(id);
  db.prepare("UPDATE answers SET by = 'the terminal', via = 'box' WHERE approvalId = ?").run(id);
  db.close();
  const { api } = (await startRig({ data })).pair();
  const { approval } = (await api('GET', `/api/approvals/${id}`)).body;
  expect([approval.inTerminal, approval.answers.at(-1).inTerminal]).toEqual([true, true]);
});
