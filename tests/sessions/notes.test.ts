import { describe, expect, test } from 'vitest';
import { directClient } from '../faults/direct-client.ts';
import { MINUTE, TOLE_URL } from '../support/rig.ts';
import { startSessionRig } from '../support/session-rig.ts';

async function withAsk(options = {}, start = {}) {
  const rig = await startSessionRig(options);
  const session = await rig.start('write a.txt hi', start);
  const { id, digest, remoteId } = rig.pendingOf(session);
  const as = (role: string) => {
    const { token } = rig.pair(role, role);
    return (route: string, body: object) =>
      rig.settle(
        directClient(rig.relay)(token, 'POST', `/api/approvals/${id}/${route}`, { digest, ...body }),
      );
  };
  const told = () =>
    rig.prompts().filter(({ body, status }) => body.text.endsWith('be careful') && status !== 500);
  return { rig, session, as, owner: as('owner'), told, now: () => rig.approval(remoteId) };
}

const denial = { decision: 'deny', note: ' be careful\n' };

describe.each(['classic', 'current'])('on %s tole', (generation) => {
  test("a denial's note is the next prompt, once, though the box was down and the relay restarted", async () => {
    const { rig, owner, now } = await withAsk({ generation });
    rig.network.down.add(TOLE_URL);
    expect((await owner('decision', denial)).status).toBe(202);
    await rig.restart();
    rig.network.down.clear();
    await rig.advance(MINUTE);
    expect((await owner('decision', denial)).status).toBe(200);
    await rig.restart();
    await rig.advance(MINUTE);

    expect(now()).toMatchObject({ status: 'denied', note: 'be careful' });
    expect(now().noteProblem).toBeUndefined();
    const turns = await rig.turns({ boxId: 'tole', id: now().sessionId });
    expect(turns.filter(({ text }) => text === 'be careful')).toMatchObject([{ answer: 'Done: be careful' }]);
  });
});

test('an answer with another note is another answer', async () => {
  const { owner, told } = await withAsk();
  await owner('decision', denial);
  for (const note of [undefined, 'something else'])
    expect((await owner('decision', { decision: 'deny', note })).body.error.code).toBe('lost');
  expect(told()).toHaveLength(1);
});

test('a note that would be dropped, or that would let an approver prompt, is refused and changes nothing', async () => {
  const { as, owner, now } = await withAsk();
  expect((await owner('decision', { decision: 'allow', note: 'only this once' })).status).toBe(400);
  expect((await owner('decision', { decision: 'deny', note: 'x'.repeat(8_001) })).status).toBe(400);
  expect((await as('approver')('decision', denial)).status).toBe(403);
  expect(now().status).toBe('pending');
  expect((await owner('decision', { decision: 'allow', note: ' ' })).status).toBe(200);
});

test('a note that the session cannot take says why, and the redirect route can then send it', async () => {
  const { rig, owner, told, now } = await withAsk({}, { budget: { maxTokens: 1, maxCents: null } });
  await owner('decision', denial);
  await rig.advance(1_000);
  expect(now()).toMatchObject({
    status: 'denied',
    noteProblem: expect.stringContaining('passed its budget'),
  });
  expect(told()).toEqual([]);

  const request = { requestId: 'instead-1', text: 'be careful', overBudget: true };
  for (let tries = 0; tries < 2; tries++) expect((await owner('redirect', request)).status).toBe(200);
  expect([told().length, now().noteProblem]).toEqual([1, undefined]);
});

test('the failure of a note does not pass to the next request under its id', async () => {
  const { rig, owner, now } = await withAsk({}, { budget: { maxTokens: 1, maxCents: null } });
  await owner('decision', denial);
  await rig.advance(1_000);
  const { id, remoteId, noteProblem } = now();
  expect(noteProblem).toBeDefined();

  const approvals = [{ ...rig.tole.row(remoteId), status: 'pending', description: 'write file b.txt' }];
  rig.network.hosts.set(TOLE_URL, (request) =>
    request.path === '/approvals' ? { status: 200, body: { approvals } } : rig.tole.handle(request),
  );
  await rig.advance(2_000);
  const next = rig.state().approvals.find(({ status }) => status === 'pending');
  expect([next.id === id, next.remoteId, next.noteProblem]).toEqual([false, remoteId, undefined]);
});
