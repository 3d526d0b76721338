import { expect, test } from 'vitest';
import { limits } from '#protocol/limits.ts';
import { State } from '#protocol/state.ts';
import { startRig, TOLE_URL } from '../support/rig.ts';

test('a poll gets 204 when nothing changed, and wakes when something does', async () => {
  const rig = await startRig();
  const { api } = rig.pair('viewer');
  const { rev } = State.parse((await api('GET', '/api/state')).body);
  await rig.advance(5_000);
  expect((await api('GET', `/api/state?after=${rev}&wait=0`)).status).toBe(204);
  const poll = api('GET', `/api/state?after=${rev}&wait=60`);
  const approval = await rig.asked();
  const { body } = await poll;
  expect(body.approvals).toEqual([approval]);
  expect(body.sessions).toMatchObject([{ id: approval.sessionId, state: 'needs_you' }]);
});

test('a delta holds only what changed, and a revision from another run gets everything', async () => {
  const rig = await startRig();
  const { api } = rig.pair();
  await rig.asked();
  const { rev } = rig.state();
  const second = await rig.asked();
  expect((await api('GET', `/api/state?after=${rev}&delta=1`)).body).toMatchObject({
    approvals: [{ id: second.id }],
    removed: { approvals: [], sessions: [] },
  });
  await rig.restart();
  for (const after of [rev, 0, rig.state().rev + 5]) {
    const { body } = await api('GET', `/api/state?after=${after}&delta=1`);
    expect([body.approvals.length, body.removed]).toEqual([2, undefined]);
  }
});

test('the settled tail is bounded, and what leaves it can still be fetched', async () => {
  const rig = await startRig();
  const oldest = await rig.asked();
  await rig.decide(oldest, 'deny');
  const { rev } = rig.state();
  const desk = rig.relay.desk.apiFor();
  for (let n = 0; n < 100; n++) desk.withdraw(desk.ask({ question: `Question ${n}?` }));
  expect(rig.state().approvals).toHaveLength(100);
  expect(rig.relay.feed.state(rev).removed.approvals).toEqual([oldest.id]);
  expect((await rig.pair().api('GET', `/api/approvals/${oldest.id}`)).body.approval.status).toBe('denied');
});

test('over 16 kB the state has the start of the text, and the rest is on demand', async () => {
  const rig = await startRig({ generation: 'classic' });
  const description = `run: ${'é'.repeat(100_000)}`;
  const approval = await rig.asked({ tool: 'run_command', description });
  expect(approval).toMatchObject({ detailTruncated: true, subject: null });
  expect(JSON.stringify(approval).length).toBeLessThan(20_000);
  const whole = (await rig.pair().api('GET', `/api/approvals/${approval.id}`)).body.approval;
  expect(whole).toMatchObject({ detail: description, digest: approval.digest, detailTruncated: false });
});

test('a decision answers 200, 202 or 409 with the approval', async () => {
  const rig = await startRig();
  const { api } = rig.pair('approver');
  const answer = async ({ id, digest }, decision) => {
    const { status, body } = await api('POST', `/api/approvals/${id}/decision`, { decision, digest });
    return [status, body.approval.status];
  };
  const [first, second] = [await rig.asked(), await rig.asked()];
  expect(await answer(first, 'allow')).toEqual([200, 'approved']);
  expect(await answer(first, 'allow')).toEqual([200, 'approved']);
  expect(await answer(first, 'deny')).toEqual([409, 'approved']);
  rig.network.down.add(TOLE_URL);
  await rig.advance(3_000);
  expect(await answer(second, 'deny')).toEqual([202, 'sending']);
  expect(await answer(second, 'allow')).toEqual([409, 'sending']);
});

test('long texts share a bounded room, and whatever is past it is still listed, readable and answerable', async () => {
  const rig = await startRig();
  const { api } = rig.pair();
  const desk = rig.relay.desk.apiFor();
  const long = (n) => `Question ${n}\n`.padEnd(16_000, 'word ');
  for (let n = 0; n < 40; n++) desk.ask({ question: long(n), key: `${n}` });
  desk.ask({ question: 'Short?' });
  const { approvals } = (await api('GET', '/api/state')).body;
  expect(approvals).toHaveLength(41);
  expect(JSON.stringify(approvals).length).toBeLessThan(limits.inlineTotalBytes + 41 * 1_000);
  expect([approvals[0], approvals[39], approvals[40]]).toMatchObject([
    { subject: long(0), detailTruncated: false },
    { title: 'Question 39', status: 'pending', subject: null, detailTruncated: true },
    { subject: 'Short?', detailTruncated: false },
  ]);
  const { approval } = (await api('GET', `/api/approvals/${approvals[39].id}`)).body;
  expect(approval).toMatchObject({ subject: long(39), digest: approvals[39].digest });
  expect(await rig.decide(approvals[39], 'allow')).toMatchObject({ status: 'approved' });

  for (let n = 0; n < 39; n++) desk.withdraw({ key: `${n}` });
  desk.ask({ question: long(40) });
  expect(rig.state().approvals.at(-1)).toMatchObject({ subject: long(40) });
  expect(JSON.stringify(rig.state().approvals).length).toBeLessThan(limits.inlineTotalBytes + 80 * 1_000);
  const subjects = rig.state().approvals.map(({ subject }) => subject);
  expect([subjects[0], subjects[38]]).toEqual([null, long(38)]);
});

test('past that room, an approval leaves its preview to be fetched', async () => {
  const rig = await startRig();
  for (let n = 0; n < 128; n++) rig.relay.desk.apiFor().ask({ question: `${n}`.padEnd(1_100, ' word') });
  const preview = Array(8).fill(`+ ${'語'.repeat(100)}`);
  const summary = { kind: 'replace_file', effect: 'replaces_no_backup', target: 'a.txt', preview };
  const brief = await rig.asked({ summary });
  expect(brief).toMatchObject({ detailTruncated: true, preview: [] });
  expect((await rig.pair().api('GET', `/api/approvals/${brief.id}`)).body.approval.preview).toEqual(preview);
});
