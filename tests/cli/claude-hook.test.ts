import { expect, test } from 'vitest';
import { startDesk } from '../support/desk.ts';
import { loopbackServer } from '../support/loopback-server.ts';
import { runNod } from '../support/relay-process.ts';
import { tempDir } from '../support/temp.ts';

const ALLOW = { decision: 'allow' };
const SILENT = { code: 0, stdout: '' };
const bash = (command: string) => ({ tool_name: 'Bash', tool_input: { command } });
const request = (use: object) => ({ session_id: 'one', hook_event_name: 'PermissionRequest', ...use });
const decisionOf = async (run) => JSON.parse((await run).stdout).hookSpecificOutput.decision;

function runHook(input: object | string, args: string[], env = {}) {
  const blank = { STARTED_BY_NOD: '', CLAUDE_CODE_ENTRYPOINT: 'cli', CLAUDE_PID: '7' };
  const run = runNod(['hook', 'claude', ...args], { env: { ...blank, ...env } });
  // It stops reading what is too long.
  run.child.stdin.on('error', () => {}).end(typeof input === 'string' ? input : JSON.stringify(input));
  return run;
}

async function startScene() {
  const desk = await startDesk();
  const [workspace, config] = [tempDir(), tempDir()];
  const env = { CLAUDE_PROJECT_DIR: workspace, CLAUDE_CONFIG_DIR: config };
  const hook = (input) => runHook(input, ['--data', desk.relay.dataDir, '--patience', '30'], env);
  const get = async (path: string) => (await desk.api('GET', path)).body;
  return {
    ...{ hook, relay: desk.relay, pending: desk.pending, approvals: desk.approvals },
    tell: (hook_event_name: string, fields = {}) => hook({ session_id: 'one', hook_event_name, ...fields }),
    asked: async () => (await desk.pending(1))[0],
    answer: ({ id, digest }, answer) =>
      desk.api('POST', `/api/approvals/${id}/decision`, { digest, ...answer }),
    outcome: async ({ id }) => (await get(`/api/approvals/${id}`)).approval,
    async session() {
      const [{ boxId, id }] = (await get('/api/state')).sessions;
      return get(`/api/boxes/${boxId}/sessions/${id}`);
    },
  };
}

test('identical requests of two sessions each get their own answer', async () => {
  const { hook, pending, answer } = await startScene();
  const [one, two] = ['one', 'two'].map((session_id) => hook(request({ ...bash('make'), session_id })));
  const cards = await pending(2);
  const cardOf = (id: string) => cards.find(({ sessionId }) => sessionId === id);
  await answer(cardOf('two'), { decision: 'deny', note: 'Use "just"\ninstead' });
  expect(await decisionOf(two)).toEqual({
    behavior: 'deny',
    message: 'The user denied this. They said: Use "just"\ninstead',
  });
  expect(one.child.exitCode).toBeNull();
  await answer(cardOf('one'), ALLOW);
  expect(await decisionOf(one)).toEqual({ behavior: 'allow' });
});

test('a prompt whose hook is stopped leaves the phone', async () => {
  const { hook, asked, outcome } = await startScene();
  const run = hook(request(bash('make')));
  const card = await asked();
  run.child.kill('SIGTERM');
  expect(await run).toMatchObject(SILENT);
  expect(await outcome(card)).toMatchObject({
    status: 'withdrawn',
    reason: 'Claude Code stopped waiting for an answer.',
  });
});

test('without the mod, a notification says that the session waits in the terminal', async () => {
  const { tell, session } = await startScene();
  await tell('Notification', { notification_type: 'elicitation_url_dialog', message: 'Sign in' });
  expect((await session()).session).toMatchObject({ state: 'needs_you', stuck: 'Sign in' });
});

test('input that is unreadable or too large gives no decision and no card', async () => {
  const { hook, approvals } = await startScene();
  const inputs = [
    '{"session_id":',
    'null',
    request({ tool_name: 'Bash', tool_input: 'make' }),
    request({ tool_name: 'AskUserQuestion', tool_input: { questions: [] } }),
    request(bash('x'.repeat(3_000_000))),
    `{"session_id":"one","hook_event_name":"PermissionRequest","tool_name":"X","tool_input":{"a":${'['.repeat(50_000)}${']'.repeat(50_000)}}}`,
    ' '.repeat(33 * 2 ** 20),
  ];
  for (const run of await Promise.all(inputs.map(hook)))
    expect(run).toEqual({ ...SILENT, stderr: expect.stringMatching(/^nod: .+\n$/) });
  expect(await approvals()).toEqual([]);
});

test('no relay, a bad token, or a relay that hangs while a subagent’s prompt is hidden, gives no decision', async () => {
  const { relay } = await startScene();
  const hung = await loopbackServer(() => {});
  const ask = (...args: string[]) =>
    runHook(
      request({ ...bash('make'), agent_id: 'helper', agent_type: 'Explore' }),
      args,
      args[0] === '--relay' ? { NOD_AGENT_TOKEN: 'wrong' } : {},
    );
  const runs = [
    ask('--data', tempDir()),
    ask('--relay', relay.url, '--patience', '30'),
    ask('--relay', hung.url, '--patience', '0.5'),
  ];
  expect(await Promise.all(runs)).toEqual(
    [/No relay/, /token/, /did not reply|Cannot reach/].map((why) => ({
      ...SILENT,
      stderr: expect.stringMatching(why),
    })),
  );
});
