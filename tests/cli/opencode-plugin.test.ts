import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { pluginText } from '../../server-push-relay/agents/opencode/plugin.ts';
import { watchOpenCode } from '../support/agents/opencode.ts';
import { descendantsOf, stillRunning } from '../support/agents/processes.ts';
import { afterTest } from '../support/cleanup.ts';
import { builtNod, startRelay } from '../support/relay-process.ts';
import { tempDir } from '../support/temp.ts';

const ALLOW = { decision: 'allow' };
const BY_TERMINAL = { answeredBy: 'the terminal' };

/** Loads the plugin as OpenCode does, and answers its posts as OpenCode's server does. */
async function loadPlugin(command: string[], env: Record<string, string> = {}) {
  for (const name of Object.keys(process.env))
    if (/^NOD_|^STARTED_BY_NOD$/.test(name)) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  afterTest(vi.unstubAllEnvs);
  const directory = tempDir();
  const waiting = new Map<string, string>();
  const posts: { url: string; body?: object }[] = [];
  const server = { beforePost() {} };
  const emit = (type: string, properties: object) => hooks.event?.({ event: { type, properties } });

  /** False for a request that is over. */
  function reply(requestID: string, how: string) {
    const sessionID = waiting.get(requestID);
    if (!waiting.delete(requestID)) return false;
    if (requestID.startsWith('que'))
      emit(how === 'reject' ? 'question.rejected' : 'question.replied', { sessionID, requestID });
    else {
      emit('permission.replied', { sessionID, requestID, reply: how });
      if (how === 'reject')
        for (const [id, of] of waiting) if (of === sessionID && id.startsWith('per')) reply(id, how);
    }
    return true;
  }

  async function post({ url, body }) {
    posts.push({ url, body });
    server.beforePost();
    const [, , id, verb] = url.split('/');
    return { response: { ok: reply(id, body?.reply ?? verb) } };
  }

  const source = `data:text/javascript,${encodeURIComponent(pluginText(command))}`;
  const { Nod } = await import(/* @vite-ignore */ source);
  const hooks = await Nod({ client: { _client: { post } }, directory });
  afterTest(() => hooks.dispose?.());
  const status = (type: string, sessionID = 'main') =>
    emit('session.status', { sessionID, status: { type } });
  const part = (part: object) => emit('message.part.updated', { part: { sessionID: 'main', ...part } });
  return {
    ...{ hooks, directory, posts, server, emit, reply, status },
    async begin(text: string) {
      await hooks['chat.message']({ sessionID: 'main' }, { parts: [{ type: 'text', text }] });
      await status('busy');
    },
    async say(text: string) {
      await part({ type: 'step-start' });
      await part({ type: 'text', text, time: { start: 1, end: 2 } });
    },
    async run(command: string, sessionID = 'main', callID = command) {
      const id = `per_${command}`;
      await hooks['tool.execute.before']({ tool: 'bash', sessionID, callID }, { args: { command } });
      waiting.set(id, sessionID);
      await emit('permission.asked', {
        id,
        sessionID,
        permission: 'bash',
        metadata: { command },
        tool: { callID },
      });
    },
    ask(id: string, ...questions: object[]) {
      waiting.set(id, 'main');
      return emit('question.asked', { id, sessionID: 'main', questions });
    },
  };
}

async function startScene() {
  const relay = await startRelay();
  const phone = await watchOpenCode(relay);
  const command = [
    process.execPath,
    builtNod,
    'hook',
    'opencode',
    '--data',
    relay.dataDir,
    '--patience',
    '30',
  ];
  return { relay, phone, agent: await loadPlugin(command) };
}

test('the first answer to a permission wins, and Nod claims only the answers that OpenCode took', async () => {
  const { phone, agent } = await startScene();
  await agent.begin('Tidy up');
  await agent.run('a');
  await agent.run('b');
  const [a, b] = await phone.cards(2);
  expect(a).toMatchObject({ title: 'Run a', sessionId: 'main', asker: { folder: agent.directory } });
  await phone.answer(b, ALLOW);
  await phone.seesCard(b, { status: 'approved', answeredBy: 'Test device' });
  agent.reply('per_a', 'always');
  await phone.seesCard(a, { status: 'approved', ...BY_TERMINAL });
  expect(agent.posts).toEqual([{ url: '/permission/per_b/reply', body: { reply: 'once' } }]);

  await agent.run('c');
  await agent.run('d');
  const [c, d] = await phone.cards(2);
  await phone.answer(c, { decision: 'deny', note: 'Not now' });
  await phone.seesCard(c, { status: 'denied', answeredBy: 'Test device' });
  await phone.seesCard(d, { status: 'withdrawn', reason: expect.stringContaining('along with another') });
  expect(agent.posts.at(-1).body).toEqual({ reply: 'reject', message: 'Not now' });

  await agent.run('raced');
  const [raced] = await phone.cards();
  agent.server.beforePost = () => void agent.reply('per_raced', 'reject');
  await phone.answer(raced, ALLOW);
  await phone.seesCard(raced, { status: 'denied', ...BY_TERMINAL });

  await agent.run('refused');
  const [refused] = await phone.cards();
  agent.server.beforePost = () => {
    throw new Error('No such route');
  };
  await phone.answer(refused, ALLOW);
  await phone.seesCard(refused, { status: 'withdrawn', reason: expect.stringContaining('did not take') });

  await agent.run('e', 'main', 'same');
  await agent.run('f', 'main', 'same');
  const [e, f] = await phone.cards(2);
  expect([e.title, f.title]).toEqual(['Run e', 'Use bash']);
  agent.reply('per_e', 'reject');
  await agent.status('idle');
  await phone.seesCard(e, { status: 'denied', ...BY_TERMINAL });
  await phone.seesCard(f, { status: 'denied', reason: expect.stringContaining('along with another') });
  await phone.seesTurn({ status: 'ended', note: 'It stopped after a denial.' });
});

test('questions are answered, declined or left to the terminal', async () => {
  const { phone, agent } = await startScene();
  const options = [{ label: 'Red' }, { label: 'Blue', description: 'Calm' }];
  const colour = { question: 'Which colour?', options };
  async function answered(answer: object, ...questions: object[]) {
    const id = `que_${agent.posts.length}`;
    await agent.ask(id, ...questions);
    const [card] = await phone.cards();
    await phone.answer(card, answer);
    await phone.seesCard(card, { settledAt: expect.any(Number), answeredBy: 'Test device' });
    const { url, body } = agent.posts.at(-1);
    return { card, verb: url.replace(`/question/${id}/`, ''), body };
  }
  const answers = [
    { questionId: '1', optionIds: ['1', '2'], text: 'Green' },
    { questionId: '2', text: 'Any' },
  ];
  expect(await answered({ ...ALLOW, answers }, { ...colour, multiple: true }, colour)).toMatchObject({
    card: {
      questions: [
        { options, multiple: true },
        { multiple: false, freeText: true },
      ],
    },
    verb: 'reply',
    body: { answers: [['Red', 'Blue', 'Green'], ['Any']] },
  });
  expect(await answered({ decision: 'deny' }, colour)).toMatchObject({ verb: 'reject' });
  const withNote = { decision: 'deny', note: 'Ask Sam' };
  expect((await answered(withNote, colour)).body).toEqual({ answers: [['I decline to answer. Ask Sam']] });
  const wordless = await answered(withNote, { ...colour, custom: false });
  expect(wordless.verb).toBe('reject');
  await phone.seesCard(wordless.card, { status: 'denied', reason: expect.stringContaining('takes no note') });

  await agent.ask('que_desk', colour);
  const [card] = await phone.cards();
  agent.reply('que_desk', 'reply');
  await phone.seesCard(card, { status: 'approved', ...BY_TERMINAL });

  await agent.ask('que_many', ...Array(5).fill(colour));
  await phone.seesRows({ latest: expect.stringContaining('In the terminal: A question') });
  expect(await phone.pending()).toEqual([]);
});

test('a session is one row with its subagents, outlasts a restart of the relay, and ends with OpenCode', async () => {
  const { relay, phone, agent } = await startScene();
  await agent.emit('session.created', {
    info: { id: 'main', title: 'New session - 2026-01-01T00:00:00.000Z' },
  });
  await agent.begin('Fix the build');
  await phone.seesRows({ title: 'Fix the build', state: 'running', folder: agent.directory });
  await agent.emit('session.updated', { info: { id: 'main', title: 'Build repair' } });
  await agent.emit('session.created', { info: { id: 'sub', parentID: 'main', title: 'Explore' } });
  await agent.status('busy', 'sub');
  await agent.say('Looking.');
  await agent.say('All fixed.');
  await agent.status('idle');
  await agent.run('ls', 'sub');
  const [card] = await phone.cards();
  await phone.seesRows({ id: 'main', title: 'Build repair', state: 'needs_you' });
  await phone.answer(card, ALLOW);
  await phone.seesCard(card, { status: 'approved' });
  await agent.status('idle', 'sub');
  await phone.seesTurn({ text: 'Fix the build', status: 'answered', answer: 'All fixed.' });

  await agent.begin('Again');
  await agent.run('dropped');
  const [dropped] = await phone.cards();
  await agent.emit('session.error', { sessionID: 'main', error: { name: 'MessageAbortedError' } });
  await agent.status('idle');
  await phone.seesTurn({ text: 'Again', status: 'cancelled' });
  await phone.seesCard(dropped, { status: 'withdrawn' });

  await agent.begin('Once more');
  await agent.emit('session.error', {
    sessionID: 'main',
    error: { name: 'APIError', data: { message: 'No credit' } },
  });
  await agent.status('idle');
  await phone.seesTurn({ status: 'failed', note: 'No credit' });

  await relay.stop();
  await agent.emit('permission.asked', { id: 5 });
  await agent.run('later');
  await relay.start();
  const [later] = await phone.cards();
  expect(agent.posts).toHaveLength(1);
  const nod = descendantsOf(process.pid).filter(
    ({ pid, command }) => pid !== relay.pid && /^node|MainThread/.test(command),
  );
  await agent.hooks.dispose();
  await phone.seesCard(later, { title: 'Run later', status: 'withdrawn' });
  await phone.seesRows({ title: 'Build repair', state: 'ended' });
  expect(nod).not.toEqual([]);
  await expect.poll(() => stillRunning(nod)).toEqual([]);
});

test.each([
  ['is missing', () => [join(tempDir(), 'node')]],
  ['prints rubbish and crashes', () => [process.execPath, '-e', 'console.log("{oops"); process.exit(1)']],
])('a Nod that %s fails no hook and answers nothing', async (_what, command) => {
  const before = descendantsOf(process.pid);
  const agent = await loadPlugin(command());
  const isNew = ({ pid, command }) => command !== 'ps' && !before.some((old) => old.pid === pid);
  await agent.run('early');
  await expect.poll(() => descendantsOf(process.pid).filter(isNew)).toEqual([]);
  await agent.begin('Go');
  await agent.run('late');
  await agent.hooks.event({ event: { type: 'permission.asked' } });
  expect(agent.posts).toEqual([]);
});

test('the plugin does nothing in an OpenCode that Nod started', async () => {
  const { hooks } = await loadPlugin([process.execPath, '--version'], { STARTED_BY_NOD: '1' });
  expect(hooks).toEqual({});
});
