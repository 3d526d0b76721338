import { expect, onTestFinished, test, vi } from 'vitest';
import { startAcpRig } from '../support/acp/rig.ts';
import { MINUTE } from '../support/rig.ts';

const CRASH = 'The agent exited with code 3. It last printed: “panic: out of cheese”.';

async function expectRecovery(rig, session?) {
  rig.agent.fault = undefined;
  const before = session ? (await rig.turns(session)).length : 0;
  const next = await (session ? rig.prompt(session, 'again') : rig.start('again'));
  expect((await rig.ended(next, before + 1)).answer).toBe('Done: again');
  expect(rig.health()).toMatchObject({ status: 'online', problem: null });
}

test.each([
  ['crashes', CRASH],
  [
    'hangs',
    'The agent did not reply within 45 seconds, so Nod stopped it. It last printed: “waiting for a lock”.',
  ],
])('an agent that %s at its start says so when it is added and when it is used', async (fault, problem) => {
  const rig = await startAcpRig('claude', { fault });
  expect(rig.added).toMatchObject({ status: 'unreachable', problem });
  expect((await rig.start('hi')).message).toBe(problem);
  expect([rig.state().sessions, rig.processes.running()]).toEqual([[], []]);
  await expectRecovery(rig);
});

test('an agent that is not signed in says how to sign in', async () => {
  const rig = await startAcpRig('codex', { fault: 'signed out' });
  expect((await rig.start('hi')).message).toContain('not signed in. Run "codex login"');
  await rig.past();
  expect(rig.health()).toMatchObject({
    status: 'unauthorized',
    problem: expect.stringContaining('codex login'),
  });
  await expectRecovery(rig);
});

test('a crash keeps what was said, and leaves another session alone', async () => {
  const rig = await startAcpRig();
  const other = await rig.start('run make');
  const session = await rig.start('say Nearly then crash');
  expect(await rig.ended(session)).toMatchObject({ status: 'failed', note: CRASH });
  expect((await rig.page(session)).entries.slice(1)).toMatchObject([
    { type: 'assistant', text: 'Nearly' },
    { type: 'end', text: CRASH },
  ]);
  await rig.card(other);
  await expectRecovery(rig, session);
  await rig.answer(await rig.card(other), 'allow');
  expect((await rig.ended(other)).answer).toBe('Ran make.');
});

test.each([
  [
    'the agent dies',
    (rig) => rig.processes.running()[0].exit(1),
    'The agent stopped before it had an answer.',
  ],
  ['the relay restarts', (rig) => rig.restart(), 'The relay restarted, which stopped the agent.'],
])('when %s, its card is withdrawn and nothing runs', async (_what, fault, reason) => {
  const rig = await startAcpRig('tole');
  const session = await rig.start('run make');
  const card = await rig.card(session);
  await fault(rig);
  expect((await rig.ended(session)).status).toBe('failed');
  expect(rig.approval(card.remoteId)).toMatchObject({ status: 'withdrawn', reason });
  expect((await rig.answer(card, 'allow')).code).toBe('too_late');
  await expectRecovery(rig, session);
  expect(rig.agent.ran).toEqual([]);
});

test('a silent agent is reported, and one that ignores a cancel is ended', async () => {
  const rig = await startAcpRig();
  const session = await rig.start('hang');
  // It slept with the relay.
  rig.clock.skip(60 * MINUTE);
  await rig.advance(MINUTE);
  expect(rig.health().status).toBe('online');
  await rig.advance(6 * MINUTE);
  expect(rig.health().problem).toContain('said nothing for 5 minutes in "hang"');
  await rig.cancel(session);
  await rig.advance(5_000);
  expect(await rig.ended(session)).toMatchObject({
    status: 'cancelled',
    note: expect.stringContaining('Nod ended it'),
  });
  expect(rig.processes.running()).toEqual([]);
  await expectRecovery(rig, session);
});

test('a tole that is deaf to a cancel is stopped only at the next prompt, and a new session takes over in its place', async () => {
  const rig = await startAcpRig('tole');
  const session = await rig.start('the goal');
  await rig.prompt(session, 'hang');
  await rig.until(() => rig.agent.heard.some(({ params }) => params?.prompt?.[0].text === 'hang'));
  await rig.cancel(session);
  await rig.advance(5_000);
  expect(await rig.ended(session, 2)).toMatchObject({ status: 'cancelled', note: null });
  expect(rig.processes.running()).toHaveLength(1);

  await expectRecovery(rig, session);
  expect(rig.agent.heard.at(-1).params.prompt[0].text).toContain(
    '[{"user":"the goal","assistant":"Done: the goal"},{"user":"hang","ended":"cancelled"}]',
  );
  expect((await rig.lines(session)).at(-2)).toMatch(/^note: .* started it afresh/);
  await rig.restart();
  await expectRecovery(rig, session);
  expect([Object.keys(rig.agent.sessions).length, rig.state().sessions.length]).toEqual([2, 1]);
});

test('a prompt that is cancelled while its agent starts is never sent', async () => {
  const rig = await startAcpRig('gemini');
  const session = await rig.start('hi');
  await rig.ended(session);
  await rig.restart();
  const sending = rig.relay.sessions.prompt(
    session,
    { requestId: 'cancelled-early', text: 'run make' },
    'Pixel',
  );
  await rig.until(() => rig.processes.running().length > 0);
  await rig.cancel(session);
  await rig.settle(sending);
  expect((await rig.ended(session, 2)).status).toBe('cancelled');
  expect(rig.agent.heard.filter(({ method }) => method === 'session/prompt')).toHaveLength(1);
});

test("junk is passed over, and does not reach the relay's log", async () => {
  const printed = vi.spyOn(console, 'error');
  onTestFinished(() => printed.mockRestore());
  const rig = await startAcpRig('codex');
  const session = await rig.start('junk then hi');
  expect((await rig.ended(session)).answer).toBe('Done: hi');
  expect(printed).not.toHaveBeenCalled();
  await rig.prompt(session, 'junk then crash');
  expect((await rig.ended(session, 2)).note).toContain('Update available!');
});

test.each([
  ['flood line', 'a line of more than 24 MiB'],
  ['flood junk', 'more than 10,000 stray lines'],
  ['flood updates', 'more in one turn than Nod keeps'],
  ['many 3000', 'more than 50 things at once'],
])('"%s" stops the agent, and no other box', async (prompt, problem) => {
  const rig = await startAcpRig();
  const session = await rig.start(prompt);
  expect((await rig.asked()).status).toBe('pending');
  expect((await rig.ended(session)).note).toContain(problem);
  expect(rig.health().problem).toContain(problem);
  expect([rig.pendingOf(session), rig.processes.running()]).toEqual([undefined, []]);
  expect(rig.state().approvals.length).toBeLessThanOrEqual(51);
  await expectRecovery(rig, session);
});

test('a request that a full disk kept from the inbox comes once there is room', async () => {
  const rig = await startAcpRig();
  const session = await rig.start('wait then run make');
  await rig.until(() => rig.agent.held.size > 0);
  const { store } = rig.relay;
  store.run('PRAGMA query_only = true');
  rig.agent.release();
  await rig.until(() => rig.health().problem?.includes('cannot record'));
  store.run('PRAGMA query_only = false');
  await rig.advance(1_000);
  expect([(await rig.card(session)).subject, rig.health().status]).toEqual(['make', 'online']);
});
