import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startDesk } from '../support/desk.ts';
import { runNod } from '../support/relay-process.ts';
import { tempDir } from '../support/temp.ts';

async function startShop() {
  const desk = await startDesk();
  const file = join(tempDir(), 'runs');
  const command = (code = 0) => [
    process.execPath,
    '-e',
    `fs.appendFileSync(process.argv[1], process.argv[2]); process.exit(${code})`,
    file,
    '$(x);',
  ];
  return {
    ...desk,
    command,
    spend: (args, words = command()) =>
      runNod(['spend', ...args, '--data', desk.relay.dataDir, '--', ...words]),
    runs: () => (existsSync(file) ? readFileSync(file, 'utf8').split('$(x);').length - 1 : 0),
    tasks: async () => JSON.parse((await desk.relay.nod('task', 'list', '--json')).stdout).tasks,
  };
}

test('six $3 spends at once under a $10 budget: three run, three ask, and a denial runs nothing', async () => {
  const { spend, runs, pending, answer, tasks } = await startShop();
  const all = ['3', '3.00', '$3', '3,00', '3', '3'].map((amount) =>
    spend([amount, '--task', 'toner', '--budget', '10']),
  );
  const asked = await pending(3);
  await expect.poll(runs).toBe(3);
  await answer('allow', asked[0]);
  for (const approval of asked.slice(1)) await answer('deny', approval);
  expect((await Promise.all(all)).map(({ code }) => code).sort()).toEqual([0, 0, 0, 0, 1, 1]);
  expect(runs()).toBe(4);
  expect(await tasks()).toMatchObject([
    { name: 'toner', state: 'running', spentCents: 1200, reservedCents: 0 },
  ]);
});

test('six $99 spends that each name their own budget: one runs, and five ask', async () => {
  const { relay, spend, runs, pending, answer } = await startShop();
  const all = [1, 2, 3, 4, 5, 6].map(() => spend(['99', '--budget', '99']));
  for (const approval of await pending(5)) await answer('deny', approval);
  expect((await Promise.all(all)).map(({ code }) => code).sort()).toEqual([0, 1, 1, 1, 1, 1]);
  expect(runs()).toBe(1);
  await relay.nod('agent', 'ceiling', 'Terminal', '20');
  expect((await relay.nod('agent', 'list')).stdout).toMatch(/terminal +\$20\.00 +\$99\.00/);
});

test("it exits with the command's status, and a finished key never runs again", async () => {
  const { spend, command, runs, tasks } = await startShop();
  for (const _run of [1, 2])
    expect((await spend(['1', '--budget', '5', '--key', 'order-7'], command(7))).code).toBe(7);
  expect(runs()).toBe(1);
  expect((await spend(['2', '--budget', '5', '--key', 'order-7'])).stderr).toContain('different call');
  expect((await spend(['1', '--budget', '5'], ['no-such-program'])).code).toBe(127);
  expect(await tasks()).toMatchObject([
    { state: 'failed', spentCents: 100 },
    { state: 'failed', spentCents: 0, reservedCents: 0, unsettledCents: 0 },
  ]);
});

test('a timeout withdraws the question, unless a key keeps it for a later run', async () => {
  const { spend, runs, answer, pending } = await startShop();
  expect((await spend(['1', '--timeout', '0.2'])).code).toBe(2);
  expect((await spend(['1', '--timeout', '0.2', '--key', 'k'])).code).toBe(2);
  expect((await pending(1))[0].preview[0]).toContain("'$(x);'");
  await answer('allow');
  expect([(await spend(['1', '--key', 'k'])).code, runs()]).toEqual([0, 1]);
});

test('a run that is killed mid-command is never repeated', async () => {
  const { spend, tasks } = await startShop();
  const suicide = [process.execPath, '-e', 'process.kill(process.ppid, "SIGKILL")'];
  const args = ['4', '--task', 't', '--budget', '5', '--key', 'k'];
  expect((await spend(args, suicide)).code).toBeNull();
  expect(await spend(args, suicide)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('did not run again'),
  });
  expect(await tasks()).toMatchObject([{ reservedCents: 400 }]);
});

test('a key whose run was killed and then settled by hand never counts as finished', async () => {
  const { relay, spend } = await startShop();
  const suicide = [process.execPath, '-e', 'process.kill(process.ppid, "SIGKILL")'];
  const args = ['4', '--task', 't', '--budget', '5', '--key', 'k'];
  await spend(args, suicide);
  const [, callId] = /task settle (\w+)/.exec((await relay.nod('task', 'end', 't')).stdout);
  await relay.nod('task', 'settle', callId, '0');
  expect(await spend(args, suicide)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('never reported finishing'),
  });
});

test('a task that a question made takes its budget from the first spend, and shows what it spent', async () => {
  const { relay, spend } = await startShop();
  await relay.nod('ask', 'Order toner?', '--task', 'toner', '--timeout', '0.2');
  const order = ['3.50', '--task', 'toner', '--budget', '10', '--to', 'Inkwell', '--for', 'a cartridge'];
  expect((await spend(order)).code).toBe(0);
  expect((await relay.nod('task', 'show', 'Toner')).stdout).toMatch(
    /\$3\.50 +Spent +Nobody was asked +Inkwell +a cartridge/,
  );
});

test('a command that cannot start keeps no money', async () => {
  const { spend, tasks } = await startShop();
  for (const [program, code] of [
    ['./missing.sh', 127],
    ['./README.md', 126],
    ['./README.md/x', 126],
  ])
    expect((await spend(['6', '--task', 'a', '--budget', '10'], [program])).code).toBe(code);
  expect(await tasks()).toMatchObject([{ spentCents: 0, reservedCents: 0, unsettledCents: 0 }]);
});

test('an ambiguous or negative amount gets a message and runs nothing', async () => {
  const { spend, runs } = await startShop();
  expect(await spend(['1,200'])).toMatchObject({ code: 2, stderr: expect.stringContaining('thousands') });
  expect(await spend(['-3'])).toMatchObject({ code: 2, stderr: expect.stringContaining('negative') });
  expect(runs()).toBe(0);
});

test("from another machine, the relay's address and an agent token are enough, under that token's ceiling", async () => {
  const { relay, command, runs, answer, pending } = await startShop();
  const { stdout: token } = await relay.nod('agent', 'add', 'Builder', '--ceiling', '2');
  const remote = (...args) =>
    runNod(args, { env: { NOD_RELAY: `${relay.url}/`, NOD_AGENT_TOKEN: token, NOD_DATA: tempDir() } });
  expect((await remote('spend', '2', '--budget', '9', '--', ...command())).code).toBe(0);
  const over = remote('spend', '1', '--budget', '9', '--', ...command());
  expect((await pending(1))[0]).toMatchObject({
    spend: { why: ['daily_limit'] },
    asker: { name: 'Builder' },
  });
  await answer('deny');
  const asking = remote('ask', 'Deploy?', '--task', 'release');
  await answer('allow');
  expect([(await over).code, (await asking).code, runs()]).toEqual([1, 0, 1]);
  expect((await relay.nod('limits', '--threshold', '25')).stdout).toMatch(
    /Threshold +\$25\.00\nDefault budget +\$0\.00/,
  );
  await relay.nod('agent', 'revoke', 'builder');
  expect(await remote('ask', 'Again?')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('revoked'),
  });
});
