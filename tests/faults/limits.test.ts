import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { limits } from '#protocol/limits.ts';
import { startRig } from '../support/rig.ts';
import { wiredNtfy } from '../support/wired-ntfy.ts';
import { directClient, TERMINAL_TOKEN } from './direct-client.ts';

const overLimit = { status: 429, body: { error: { code: 'limit' } } };
const times = (count: number, make) => Array.from({ length: count }, make);
const statuses = async (calls) => [...new Set((await Promise.all(calls)).map(({ status }) => status))];

async function limitRig() {
  const rig = await startRig();
  return { rig, call: directClient(rig.relay), owner: rig.pair().token };
}

const goal = (text) => ({ requestId: randomUUID(), goal: text });
const prompt = (text) => ({ requestId: randomUUID(), text });
const SESSION = '/api/boxes/tole/sessions/:id';

test.each([
  ['questionChars', '/agent/ask', (question) => ({ question, waitSeconds: 0 })],
  ['keyChars', '/agent/ask', (key) => ({ question: 'Go?', key, waitSeconds: 0 })],
  ['promptChars', '/api/boxes/tole/sessions', goal],
  ['promptChars', `${SESSION}/prompt`, prompt],
  ['missionGoalChars', '/api/boxes/tole/missions', goal],
  ['sessionNameChars', `${SESSION}/rename`, (name) => ({ name })],
  ['nameChars', '/api/pair', (name, rig) => ({ name, code: rig.relay.invite('viewer').code })],
])('%s on %s: text at the limit is taken, and one character more is not', async (limit, route, body) => {
  const { rig, call, owner } = await limitRig();
  const path = route.replace(':id', rig.tole.addSession());
  await rig.advance(1_000);
  const token = route.startsWith('/agent') ? TERMINAL_TOKEN : owner;
  const send = (length) => rig.settle(call(token, 'POST', path, body('x'.repeat(length), rig)));
  const { status, body: refusal } = await send(limits[limit] + 1);
  expect([status, refusal.error.message]).toEqual([400, expect.stringContaining(`at most ${limits[limit]}`)]);
  expect((await send(limits[limit])).status).toBe(200);
});

test('past the most pending questions a new one is refused, but a box is still heard', async () => {
  const { rig, call } = await limitRig();
  const ask = (key) => call(TERMINAL_TOKEN, 'POST', '/agent/ask', { question: 'Go?', key, waitSeconds: 0 });
  const desk = rig.relay.desk.apiFor();
  let asked = 0;
  const another = () => rig.relay.desk.apiFor({ id: `agent-${asked++ % 10}`, name: 'Script' });
  rig.relay.store.transaction(() =>
    times(limits.pendingQuestions - 1, () => another().ask({ question: 'Go?' })),
  );
  expect((await ask('last')).status).toBe(200);
  expect(await ask('past')).toMatchObject(overLimit);
  expect((await ask('last')).status).toBe(200);
  expect((await rig.asked()).status).toBe('pending');
  desk.withdraw({ key: 'last' });
  expect((await ask('past')).status).toBe(200);
});

test('past the most devices pairing is refused, and the code works once one is revoked', async () => {
  const { rig, call, owner } = await limitRig();

  const pair = (code) => call(undefined, 'POST', '/api/pair', { code, name: 'Laptop' });
  rig.relay.store.transaction(() => times(limits.devices - 2, () => rig.pair()));
  expect((await pair(rig.relay.invite('viewer').code)).status).toBe(200);
  const past = rig.relay.invite('viewer').code;
  expect(await pair(past)).toMatchObject(overLimit);
  await call(owner, 'DELETE', '/api/me');
  expect((await pair(past)).status).toBe(200);
});

test('past the most agent tokens a new one is refused', async () => {
  const { rig, call, owner } = await limitRig();
  // With nobody paired, the terminal asks nobody.
  await call(owner, 'DELETE', '/api/me');
  const add = () => call(TERMINAL_TOKEN, 'POST', '/api/agents', { name: 'Script' });
  rig.relay.store.transaction(() => times(limits.agents - 1, () => rig.relay.agents.add('Script')));
  expect((await add()).status).toBe(200);
  expect(await add()).toMatchObject(overLimit);
});

test("past a device's most open polls another is refused, which holds up nothing else", async () => {
  const { rig, call, owner } = await limitRig();
  const poll = (token) => call(token, 'GET', `/api/state?after=${rig.state().rev}&wait=1`);
  const open = [...times(limits.openPollsPerDevice, () => poll(owner)), poll(rig.pair().token)];
  await rig.advance();
  expect(await poll(owner)).toMatchObject(overLimit);
  expect((await call(owner, 'GET', '/api/state')).status).toBe(200);
  await rig.advance(1_000);
  expect(await statuses(open)).toEqual([204]);
  expect((await rig.settle(poll(owner))).status).toBe(204);
});

test('a device gets two seconds of requests at once, then the stated rate, and slows no other', async () => {
  const { rig, call, owner } = await limitRig();
  const read = (token = owner) => call(token, 'GET', '/api/me');
  for (const allowed of [2 * limits.requestsPerSecond, limits.requestsPerSecond]) {
    expect(await statuses(times(allowed, () => read()))).toEqual([200]);
    expect(await read()).toMatchObject(overLimit);
    expect((await read(rig.pair().token)).status).toBe(200);
    await rig.advance(1_000);
  }
});

test('a stranger at the same address stops no phone, button or agent from being heard', async () => {
  const rig = await startRig();
  const { messages } = await wiredNtfy(rig);
  const call = directClient(rig.relay);
  const [byButton, byPhone] = [await rig.asked(), await rig.asked()];
  const decision = [`/api/approvals/${byPhone.id}/decision`, { decision: 'allow', digest: byPhone.digest }];
  const guesses = times(limits.requestsPerSecond + 1, (_, n) => [
    call(`nod_${n}`, 'POST', ...decision),
    call(`btn_${n}`, 'POST', '/ntfy/decision'),
    call(undefined, 'POST', '/api/pair', { code: `${n}`, name: 'Stranger' }),
  ]);
  expect((await statuses(guesses.flat())).sort()).toEqual([400, 401, 429]);

  const button = messages[0].actions.at(-1).headers.Authorization.split(' ')[1];
  const heard = [
    call(rig.pair().token, 'POST', ...decision),
    call(button, 'POST', '/ntfy/decision'),
    call(rig.relay.agents.add('Script').token, 'POST', '/agent/ask', { question: 'Go?', waitSeconds: 0 }),
  ];
  expect(await statuses(heard)).toEqual([200]);
  expect([byButton, byPhone].map(({ remoteId }) => rig.tole.row(remoteId).status)).toEqual([
    'denied',
    'approved',
  ]);
});

test('a body nested to the limit is taken, and one level more is not', async () => {
  const { call } = await limitRig();
  const nested = (levels) => (levels === 0 ? 'leaf' : [nested(levels - 1)]);
  const spend = (levels) =>
    call(TERMINAL_TOKEN, 'POST', '/agent/spend', {
      task: 'a',
      tool: 'b',
      cents: 0,
      args: nested(levels - 1),
    });
  expect([(await spend(100)).status, (await spend(101)).status]).toEqual([200, 400]);
});
