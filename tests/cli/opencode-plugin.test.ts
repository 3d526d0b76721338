import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hookCommand, importPlugin, watchOpenCode } from '../support/agents/opencode.ts';
import { descendantsOf, stillRunning } from '../support/agents/processes.ts';
import { afterTest } from '../support/cleanup.ts';
import { startRelay } from '../support/relay-process.ts';
import { tempDir } from '../support/temp.ts';

const ALLOW = { decision: 'allow' };
const BY_TERMINAL = { answeredBy: 'the terminal' };

/** Loads the plugin as OpenCode 1 does, and answers its posts as OpenCode's server does. */
async function loadPlugin(command: string[], env: Record<string, string> = {}) {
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
    const [, kind, id, verb] = url.split('/');
    return { response: { ok: kind === 'session' || reply(id, body?.reply ?? verb) } };
  }

  const plugin = await importPlugin(command, env);
  await plugin.setup({});
  const hooks = await plugin.server({ client: { _client: { post } }, directory });
  afterTest(() => hooks.dispose?.());
  const status = (type: string, sessionID = 'main') =>
    emit('session.status', { sessionID, status: { type } });
  const part = (part: object) =>
    emit('message.part.updated', { part: { id: randomUUID(), sessionID: 'main', ...part } });
  return {
    ...{ hooks, directory, posts, server, emit, reply, status, part },
    async begin(text: string, settings = {}) {
      const message = { id: randomUUID(), ...settings };
      await hooks['chat.message']({ sessionID: 'main' }, { message, parts: [{ type: 'text', text }] });
      await status('busy');
    },
    async say(text: string) {
      await part({ type: 'step-start' });
      await part({ type: 'text', text, time: { start: 1, end: 2 } });
    },
    async run(command: string, sessionID = 'main', callID = command) {
      const id = `per_${command}`;
      await part({
        id,
        sessionID,
        type: 'tool',
        tool: 'bash',
        callID,
        state: { status: 'pending', input: {} },
      });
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
  return { relay, phone, agent: await loadPlugin(hookCommand(relay)) };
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
  await phone.seesTurn({ status: 'denied' });
});

test('the conversation leaves out reasoning, keeps a note typed at the keyboard, and stays in Plan', async () => {
  const { phone, agent } = await startScene();
  const model = { providerID: 'local', modelID: 'small' };
  await agent.begin('Look around', { agent: 'plan', model: { ...model, variant: 'high' } });
  await agent.part({ id: 'thought', type: 'reasoning', time: { start: 1 } });
  await agent.emit('message.part.delta', { sessionID: 'main', partID: 'thought', delta: 'Hmm' });
  await agent.part({ id: 'words', type: 'text', text: '', time: { start: 1 } });
  await agent.emit('message.part.delta', { sessionID: 'main', partID: 'words', delta: 'Clearing up' });
  await phone.seesDraft('Clearing');
  await agent.run('a');
  await agent.run('b');
  await agent.part({ id: 'words', type: 'text', text: 'Clearing up now', time: { start: 1, end: 2 } });
  const [a, b] = await phone.cards(2);
  expect(a.why).toBe('Clearing up');
  agent.reply('per_a', 'reject');
  const error =
    'The user rejected permission to use this specific tool call with the following feedback: Keep it';
  await agent.part({ id: 'per_a', type: 'tool', tool: 'bash', state: { status: 'error', input: {}, error } });
  await phone.seesCard(a, { status: 'denied', note: 'Keep it', ...BY_TERMINAL });
  await phone.seesCard(b, { status: 'denied', ...BY_TERMINAL });
  await phone.seesEntry({ type: 'result', ok: false, text: error });
  const { entries } = await phone.transcript();
  const [start, whole, ...more] = entries.filter(({ type }) => type === 'assistant');
  expect([start, whole, more]).toMatchObject([
    { text: 'Clearing up' },
    { text: 'Clearing up now', replaces: start.id },
    [],
  ]);

  await phone.tell('steer', 'Only list them');
  await expect
    .poll(() => agent.posts)
    .toEqual([
      {
        url: '/session/main/prompt_async',
        body: { parts: [{ type: 'text', text: 'Only list them' }], agent: 'plan', model, variant: 'high' },
      },
    ]);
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
