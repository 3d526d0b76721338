import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startSessionRig } from '../support/session-rig.ts';
import { tempDir } from '../support/temp.ts';

const classic = (options = {}) => startSessionRig({ generation: 'classic', ...options });
const outside = (id: string) => ({ boxId: 'tole', id });

async function redirect(rig, session, text: string, fields = {}) {
  await rig.decide(rig.pendingOf(session), 'deny');
  const result = await rig.prompt(session, text, fields);
  await rig.advance(2_000);
  return result;
}

test('two redirects and a restart leave one session, with one goal, history and budget', async () => {
  const rig = await classic();
  const session = await rig.start('write a.txt the goal', { budget: { maxTokens: 3_000, maxCents: null } });
  await redirect(rig, session, 'write b.txt hi');
  await rig.restart();
  await redirect(rig, session, 'write c.txt hi');
  expect(rig.prompts().at(-1).body.text).toMatch(/goal: "write a.txt the goal".*Write a.txt.*Write b.txt/);
  await rig.decide(rig.pendingOf(session), 'allow', { ms: 3_000 });
  expect(existsSync(join(rig.tole.workspace, 'c.txt'))).toBe(true);

  expect(rig.state().sessions).toMatchObject([
    {
      id: session.id,
      title: 'write a.txt the goal',
      state: 'idle',
      budget: { maxTokens: 3_000, usedTokens: 5_250 },
    },
  ]);
  expect(rig.state().approvals.map(({ sessionId }) => sessionId)).toEqual(Array(3).fill(session.id));
  expect(await rig.detail(session)).toMatchObject({
    turns: [
      { text: 'write a.txt the goal', status: 'denied', note: 'Denied: Write a.txt' },
      { text: 'write b.txt hi', status: 'denied' },
      { text: 'write c.txt hi', status: 'asked' },
      { kind: 'resume' },
    ],
    usage: { steps: 5, turns: [{ turn: 1 }, { turn: 2 }, { turn: 3 }] },
  });

  expect(await rig.prompt(session, 'more')).toMatchObject({ code: 'over_budget' });
  await rig.prompt(session, 'more', { overBudget: true });
  expect(rig.prompts().at(-1).body.text).toBe('more');
  expect(
    rig.tole.requests.filter(({ method, path }) => `${method} ${path}` === 'POST /sessions'),
  ).toHaveLength(3);
});

test('a rule outlasts a redirect', async () => {
  const rig = await classic();
  const session = await rig.start('run ls');
  const { id, digest } = rig.pendingOf(session);
  const answer = { decision: 'allow', digest, remember: 'command' };
  await rig.settle(rig.pair().api('POST', `/api/approvals/${id}/decision`, answer));
  await rig.advance(3_000);
  await rig.prompt(session, 'run rm x');
  await redirect(rig, session, 'run ls');
  expect(rig.state().approvals.at(-1)).toMatchObject({ status: 'approved', answeredVia: 'rule' });
});

test('on a slow link a redirect still goes on, and its new tole session is never listed apart', async () => {
  const rig = await classic();
  const session = await rig.start('write a.txt hi');
  const { url } = rig.relay.boxes.get('tole');
  rig.network.hosts.set(url, async (request) => {
    const reply = await rig.tole.handle(request);
    if (request.method === 'POST' && request.path.startsWith('/sessions'))
      await new Promise((resolve) => rig.clock.after(2_500, resolve));
    return reply;
  });
  await redirect(rig, session, 'instead');
  await rig.advance(10_000);
  expect(rig.state().sessions).toMatchObject([{ id: session.id, latest: 'Done: instead' }]);
});

test('a redirect that the new tole session refuses is retold in full at the next try', async () => {
  const rig = await classic();
  const session = await rig.start('write a.txt hi');
  rig.tole.fault(new RegExp(`/sessions/(?!${session.id}).*/prompt`), { status: 503, body: {} }, { times: 1 });
  expect(await redirect(rig, session, 'instead')).toMatchObject({ code: 'unavailable' });
  await rig.prompt(session, 'instead');
  expect(rig.prompts().at(-1).body.text).toMatch(/goal: "write a.txt hi".*\n\ninstead$/);
});

test('a release that has a transcript and still needs a new session shows one transcript', async () => {
  const rig = await classic({ toleOptions: { features: ['entries'] } });
  const session = await rig.start('write a.txt hi');
  await redirect(rig, session, 'instead');
  const said = ({ type }) => ['user', 'wait', 'assistant'].includes(type);
  const entries = (await rig.transcript(session)).filter(said);
  expect(entries.map(({ text }) => text)).toEqual([
    'write a.txt hi',
    'write_file',
    'instead',
    'Done: instead',
  ]);
  expect(new Set(entries.map(({ id }) => id)).size).toBe(4);
});

test('a session from outside Nod goes on in its own folder with its own goal, where its file is found', async () => {
  const rig = await classic({ local: true });
  const folder = join(rig.tole.workspace, 'app');
  mkdirSync(folder);
  const session = outside(rig.tole.promptOutside('write a.txt theirs', { folder }));
  await rig.advance(3_000);
  await redirect(rig, session, 'write b.txt hi');
  expect(rig.prompts().at(-1).body.text).toContain('goal: "write a.txt theirs"');
  await rig.decide(rig.pendingOf(session), 'allow', { ms: 3_000 });
  expect(existsSync(join(folder, 'b.txt'))).toBe(true);
});

test('where its folder is not known, it goes on in the workspace and says so', async () => {
  const rig = await classic();
  const session = outside(rig.tole.promptOutside('write a.txt theirs'));
  await rig.advance(2_000);
  await redirect(rig, session, 'instead');
  expect((await rig.turns(session)).at(-1)).toMatchObject({
    answer: 'Done: instead',
    note: expect.stringContaining('goes on in the workspace'),
  });
});

test.each([
  ['on this machine', () => ({ local: true })],
  ['with --sessions-dir', (sessionsDir = tempDir()) => ({ sessionsDir, toleOptions: { sessionsDir } })],
])('turns from outside Nod keep their answers %s, and push nothing', async (_name, options) => {
  const rig = await classic(options());
  const phone = rig.subscriber();
  await rig.advance(500);
  const session = outside(rig.tole.promptOutside('quick'));
  await rig.advance(3_100);
  rig.tole.promptOutside('wait then write a.txt hi', { sessionId: session.id });
  await rig.advance(2_000);
  rig.tole.release();
  await rig.advance(2_000);
  rig.tole.decideElsewhere(rig.pendingOf(session).remoteId, 'allow');
  await rig.advance(4_000);
  expect(await rig.turns(session)).toMatchObject([
    { text: 'quick', by: null, answer: 'Done: quick' },
    { text: 'wait then write a.txt hi', status: 'asked' },
    { kind: 'resume', by: null, answer: 'Wrote a.txt.' },
  ]);
  expect(phone.received.filter(({ data }) => data.type === 'turn')).toEqual([]);
});
