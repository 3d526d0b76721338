import { hostname } from 'node:os';
import { expect, test } from 'vitest';
import { startDesk } from '../support/desk.ts';
import { startRecordingProxy } from '../support/recording-proxy.ts';
import { projectRoot, runNod } from '../support/relay-process.ts';

const tasksOf = async (relay) => JSON.parse((await relay.nod('task', '--json')).stdout).tasks;

async function untilWaiting(...runs) {
  for (const run of runs) await expect.poll(run.output).toContain('Waiting');
}

async function throughProxy(relay) {
  const proxy = await startRecordingProxy(relay.url);
  const env = { NOD_RELAY: proxy.url, NOD_AGENT_TOKEN: (await relay.nod('agent', 'add', 'Builder')).stdout };
  return { proxy, nod: (...args) => runNod(args, { env }) };
}

// One test, so that all these callers share the one real lease that it has to sit out.
test('the dead lose their cards and money, the living keep theirs, and the paused ask again', {
  timeout: 90_000,
}, async () => {
  const { relay, approvals, pending, answer } = await startDesk();
  const spend = (task, ...words) => runNod(['spend', '6', '--task', task, '--data', relay.dataDir, ...words]);
  const long = spend(
    'long',
    '--budget',
    '9',
    '--',
    process.execPath,
    '-e',
    'console.log("on"); process.stdin.resume()',
  );
  await expect.poll(long.output).toContain('on');
  const alive = relay.nod('ask', 'Alive?');
  const dead = [
    relay.nod('ask', 'Dead?'),
    relay.nod('ask', 'Kept?', '--key', 'k'),
    spend('dead', '--to', 'Dead', 'true'),
  ];
  const paused = [relay.nod('ask', 'Paused?'), relay.nod('spend', '1', 'echo', 'paid')];
  await untilWaiting(alive, ...dead, ...paused);
  const cards = await pending(6);
  expect(
    cards
      .map((card) => JSON.stringify(card))
      .filter((card) => !card.includes(hostname()) || !card.includes(projectRoot)),
  ).toEqual([]);

  for (const run of paused) run.child.kill('SIGSTOP');
  for (const run of dead) run.child.kill('SIGKILL');
  await Promise.all(dead);
  // An allow in the same instant as the hang-up would be handed over, and its money would rightly count as unsettled.
  expect(await tasksOf(relay)).toContainEqual(expect.objectContaining({ name: 'dead', state: 'waiting' }));
  await answer(
    'allow',
    cards.find(({ spend }) => spend?.payee === 'Dead'),
  );
  const open = async () =>
    (await approvals())
      .filter(({ status }) => status === 'pending')
      .map(({ title }) => title)
      .sort();
  await expect.poll(open, { timeout: 45_000, interval: 250 }).toEqual(['Alive?', 'Kept?']);
  expect((await tasksOf(relay)).filter(({ name }) => !name.startsWith('spend:'))).toMatchObject([
    { name: 'long', reservedCents: 600, unsettledCents: 0 },
    { name: 'dead', reservedCents: 0, unsettledCents: 0 },
  ]);

  for (const run of paused) run.child.kill('SIGCONT');
  for (const card of await pending(4)) await answer('allow', card);
  long.child.stdin.end();
  expect(await Promise.all([alive, long, ...paused])).toMatchObject([
    { code: 0, stderr: 'Waiting for an answer…\n' },
    { code: 0 },
    { code: 0, stderr: expect.stringContaining('Asking again') },
    { code: 0, stdout: 'paid\n' },
  ]);
});

test('a request whose task was ended is not made again', async () => {
  const { relay } = await startDesk();
  const run = relay.nod('spend', '1', '--task', 't', 'echo', 'paid');
  await untilWaiting(run);
  await relay.nod('task', 'end', 't');
  expect(await run).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining('was withdrawn. The command'),
  });
});

test('an allow that lands after an interrupt lets nothing go ahead', async () => {
  const { relay, answer } = await startDesk();
  const { proxy, nod } = await throughProxy(relay);
  const letThrough = proxy.hold(/withdraw/);
  const run = nod('ask', 'Deploy?');
  await untilWaiting(run);
  run.child.kill('SIGINT');
  await expect.poll(() => proxy.seen(/withdraw/)).toHaveLength(1);
  await answer('allow');
  letThrough();
  expect(await run).toMatchObject({ code: 2, stdout: '' });
});

test.each(['frozen', 'away'])('signals and timeouts end the wait while the relay is %s', async (state) => {
  const { relay, pending } = await startDesk();
  const waiting = [relay.nod('ask', 'Deploy?'), relay.nod('spend', '1', 'echo', 'paid')];
  await untilWaiting(...waiting);
  await relay.nod('limits', '--default-budget', '5');
  if (state === 'away') await relay.stop();
  else process.kill(relay.pid, 'SIGSTOP');
  const late = [
    relay.nod('ask', 'Late?', '--timeout', '0.2'),
    relay.nod('spend', '1', '--timeout', '0.2', 'echo', 'paid'),
  ];
  waiting[0].child.kill('SIGINT');
  waiting[1].child.kill('SIGTERM');

  const cause = state === 'away' ? 'No relay is running' : 'did not reply';
  expect(await Promise.all([...waiting, ...late])).toEqual(
    Array(4).fill({ code: 2, stdout: '', stderr: expect.stringContaining(cause) }),
  );
  for (const run of waiting) expect(run.output()).toContain('withdraws the request by itself');
  if (state === 'away') return;
  process.kill(relay.pid, 'SIGCONT');
  await pending(0);
  expect(await tasksOf(relay)).toMatchObject([{ state: 'failed', reservedCents: 0, unsettledCents: 0 }]);
});

test.each([
  ['settle', 'echo', 0, 'The command ran, and its cost may show as unsettled'],
  ['release', './missing.sh', 127, 'The command did not run, but its money may show as unsettled'],
  ['tasks/end', 'echo', 0, ''],
])("a signal while %s hangs ends the run with its command's status", async (step, program, code, message) => {
  const { relay } = await startDesk();
  const { proxy, nod } = await throughProxy(relay);
  const hanging = new RegExp(`/agent/${step}`);
  proxy.hold(hanging);
  const run = nod('spend', '1', '--budget', '5', '--', program);
  await expect.poll(() => proxy.seen(hanging)).toHaveLength(1);
  run.child.kill('SIGINT');
  expect(await run).toMatchObject({ code, stderr: expect.stringContaining(message) });
});
