import { expect, test } from 'vitest';
import { startAcpRig } from '../support/acp/rig.ts';
import { withPasskey } from '../support/authenticator.ts';

const MINUTE = 60_000;
const sessionPath = ({ boxId, id }) => `/api/boxes/${boxId}/sessions/${id}`;
const currentOf = ({ options }) => options.map(({ id, current }) => `${id} ${current}`);

test('a session starts with the chosen mode, model and effort, and keeps them through an idle stop and a restart', async () => {
  const rig = await startAcpRig();
  const session = await rig.start('one', {
    mode: 'acceptEdits',
    options: { effort: 'low', model: 'sonnet' },
  });
  const chosen = { mode: 'acceptEdits', model: 'sonnet', effort: 'low' };
  expect(rig.agent.sessions[session.id]).toMatchObject(chosen);
  await rig.ended(session);
  for (const [index, stop] of [() => rig.advance(6 * MINUTE), () => rig.restart()].entries()) {
    await stop();
    expect(rig.processes.running()).toEqual([]);
    expect(rig.session(session)).toMatchObject({
      mode: { current: 'acceptEdits' },
      options: [{ label: 'SONNET' }, { label: 'LOW' }],
    });
    await rig.prompt(session, 'again');
    await rig.ended(session, index + 2);
    expect(rig.agent.sessions[session.id]).toMatchObject(chosen);
  }
});

test.each([
  ['claude', 'haiku'],
  ['gemini', 'flash'],
])('on %s, a model and a mode that are changed later last too', async (like, model) => {
  const rig = await startAcpRig(like);
  const session = await rig.start('one');
  await rig.ended(session);
  const loose = rig.session(session).mode.available.find(({ asks }) => !asks).id;
  await rig.setMode(session, loose);
  const { body } = await rig.pair().api('PUT', `${sessionPath(session)}/options`, { options: { model } });
  expect(currentOf(body.session)).toEqual([`model ${model}`]);
  await rig.advance(6 * MINUTE);
  await rig.prompt(session, 'two');
  await rig.ended(session, 2);
  expect(rig.agent.sessions[session.id]).toMatchObject({ model, mode: loose });
});

test('a mode that the agent loosened just before it crashed does not last', async () => {
  const rig = await startAcpRig();
  const session = await rig.start('mode bypassPermissions then crash');
  await rig.ended(session);
  expect(rig.session(session).mode.current).toBe('default');
  await rig.prompt(session, 'run make');
  await rig.card(session);
});

test('nor does one that an unknown agent moved to, where Nod has no careful mode to put it back in', async () => {
  const request = { preset: undefined, command: ['claude-agent-acp'] };
  const rig = await startAcpRig('claude', { request, name: 'unknown', modes: ['calm', 'wild'] });
  const session = await rig.start('mode wild');
  await rig.ended(session);
  expect(rig.session(session).mode.current).toBe('wild');
  await rig.advance(6 * MINUTE);
  await rig.prompt(session, 'two');
  await rig.ended(session, 2);
  expect(rig.agent.sessions[session.id].mode).toBe('calm');
});

test.each([
  [{ mode: 'reckless' }, 'no such mode'],
  [{ options: { model: 'gone' } }, 'no model "gone"'],
  [{ options: { model: 'sonnet', effort: 'high' } }, 'no effort "high" with this model'],
  [{ options: { sandbox: 'off' } }, 'no option "sandbox"'],
])('starting with %j is refused, and nothing is sent or left', async (chosen, words) => {
  const rig = await startAcpRig();
  expect(await rig.start('one', chosen)).toMatchObject({
    code: 'invalid',
    message: expect.stringContaining(words),
  });
  expect(rig.agent.heard.filter(({ method }) => method === 'session/prompt')).toEqual([]);
  expect([rig.state().sessions, rig.processes.running(), rig.health().status]).toEqual([[], [], 'online']);
});

test('a session whose model the agent no longer has goes on, and says so', async () => {
  const efforts = { default: [], old: [] };
  const rig = await startAcpRig('claude', { efforts });
  const session = await rig.start('one', { options: { model: 'old' } });
  await rig.ended(session);
  await rig.advance(6 * MINUTE);
  delete efforts.old;
  await rig.prompt(session, 'two');
  expect(await rig.ended(session, 2)).toMatchObject({ status: 'answered' });
  expect(await rig.lines(session)).toContainEqual(expect.stringMatching(/^note: .*OLD.*no model "old"/));
  expect(currentOf(rig.session(session))).toEqual(['model default']);
});

test('starting in a mode that does not ask needs a passkey once there is one', async () => {
  const rig = await startAcpRig();
  const owner = await withPasskey(rig, rig.pair());
  const path = `/api/boxes/${rig.boxId}/sessions`;
  const request = (mode: string) => ({ requestId: `request-${mode}`, goal: 'one', mode });
  expect((await owner.api('POST', path, request('plan'))).status).toBe(200);
  expect((await owner.api('POST', path, request('bypassPermissions'))).status).toBe(403);
  expect(rig.state().sessions).toHaveLength(1);
  const { body } = await owner.confirmed('POST', path, request('bypassPermissions'));
  expect(body.session.mode.current).toBe('bypassPermissions');
});

test("a box offers the agent's own defaults before its first session, whatever later ones choose", async () => {
  const rig = await startAcpRig();
  const phone = rig.pair();
  const offer = async () => (await phone.api('GET', `/api/boxes/${rig.boxId}/offer`)).body;
  const [first, second] = await Promise.all([offer(), offer()]);
  expect([first.mode.current, currentOf(first)]).toEqual(['default', ['model default', 'effort default']]);
  expect([second, Object.keys(rig.agent.sessions).length, rig.state().sessions]).toEqual([first, 1, []]);
  await rig.ended(await rig.start('one', { mode: 'plan', options: { model: 'haiku' } }));
  await rig.restart();
  expect(await offer()).toEqual(first);
  expect(rig.processes.running()).toEqual([]);
});

test('commands are read on demand, also with no agent running, and one that saves settings is not sent', async () => {
  const rig = await startAcpRig();
  const phone = rig.pair();
  const session = await rig.start('one');
  const commands = async () =>
    (await phone.api('GET', `${sessionPath(session)}/offer`)).body.commands.map(({ name }) => name);
  await expect.poll(commands).toEqual(['clear', 'compact']);
  await rig.ended(session);
  await rig.restart();
  expect(await commands()).toEqual(['clear', 'compact']);
  expect(JSON.stringify(rig.state())).not.toMatch(/compact|haiku/);

  expect(await rig.prompt(session, '/config model=haiku')).toMatchObject({ code: 'refused' });
  expect(await rig.start('/settings model=haiku')).toMatchObject({ code: 'refused' });
  expect(JSON.stringify(rig.agent.heard)).not.toContain('model=haiku');
  await rig.prompt(session, '/configure it');
  expect(await rig.ended(session, 2)).toMatchObject({ status: 'answered' });
});

test('after /clear and a restart, the new conversation is the one taken up, and is listed once', async () => {
  const rig = await startAcpRig();
  const session = await rig.start('one');
  await rig.ended(session);
  await rig.prompt(session, '/clear');
  await rig.ended(session, 2);
  expect((await rig.past()).sessions.map(({ id }) => id)).toEqual([session.id]);
  await rig.restart();
  await rig.prompt(session, 'two');
  expect(await rig.ended(session, 3)).toMatchObject({ answer: 'Done: two' });
  expect(rig.agent.sessions.cleared.history[0].content.text).toBe('two');
});

test("a card has the agent's last words of this turn, and none of an earlier one", async () => {
  const rig = await startAcpRig();
  const phone = rig.pair();
  const session = await rig.start('say Clearing my scratch folder. then run rm -r scratch');
  const card = await rig.card(session);
  const whyOf = async ({ id }) => (await phone.api('GET', `/api/approvals/${id}`)).body.approval.why;
  expect(await whyOf(card)).toBe('Clearing my scratch folder.');
  await rig.answer(card, 'allow');
  await rig.ended(session);
  await rig.prompt(session, 'run make');
  expect(await whyOf(await rig.card(session))).toBeUndefined();
});
