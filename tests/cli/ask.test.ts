import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { seconds } from '../../server-push-relay/cli/options.ts';
import { startDesk } from '../support/desk.ts';
import { loopbackServer } from '../support/loopback-server.ts';

test('each run is a new question, also in a task: 0 when allowed, 1 when denied', async () => {
  const { relay, answer } = await startDesk();
  for (const [decision, code] of [
    ['allow', 0],
    ['deny', 1],
  ]) {
    const run = relay.nod('ask', 'Deploy?', '--task', 'release');
    await answer(decision);
    expect(await run).toMatchObject({ code, stdout: expect.stringContaining('by Pixel') });
  }
});

test('a timeout or an interrupt exits 2 and withdraws the question', async () => {
  const { relay, pending, approvals } = await startDesk();
  expect((await relay.nod('ask', 'Deploy?', '--timeout', '0,2')).code).toBe(2);
  const run = relay.nod('ask', 'Again?');
  await pending(1);
  run.child.kill('SIGINT');
  expect((await run).code).toBe(2);
  expect((await approvals()).map(({ status }) => status)).toEqual([
    expect.stringMatching(/withdrawn|expired/),
    'withdrawn',
  ]);
});

test('a key keeps the question open, finds its answer, and never answers another question', async () => {
  const { relay, answer, approvals } = await startDesk();
  expect((await relay.nod('ask', 'Deploy?', '--key', 'v1', '--timeout', '0.2')).code).toBe(2);
  await answer('allow');
  expect((await relay.nod('ask', 'Deploy?', '--key', 'v1')).code).toBe(0);
  expect(await relay.nod('ask', 'Drop it?', '--key', 'v1')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('different question'),
  });
  expect(await approvals()).toHaveLength(1);
});

test('it keeps waiting through a crash of the relay', async () => {
  const { relay, pending, answer } = await startDesk();
  const run = relay.nod('ask', 'Deploy?');
  await expect.poll(run.output).toContain('Waiting');
  await relay.kill();
  await relay.start();
  await pending(1);
  await answer('allow');
  expect((await run).code).toBe(0);
});

test("errors exit 2, never 1, and whatever takes a dead relay's port cannot approve", async () => {
  const { relay } = await startDesk();
  for (const args of [[], [' '], ['Deploy?', '--timeout', 'soon'], ['Deploy?', '--nonsense']]) {
    expect((await relay.nod('ask', ...args)).code).toBe(2);
  }
  const { url } = JSON.parse(readFileSync(join(relay.dataDir, 'relay.json'), 'utf8'));
  await relay.kill();
  const approved = JSON.stringify({ pending: false, approved: true, status: 'approved' });
  await loopbackServer((_request, response) => response.end(approved), Number(new URL(url).port));
  expect(await relay.nod('ask', 'Deploy?', '--timeout', '1')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('No relay is running'),
  });
});

test('times are read as people type them', () => {
  expect([' 90 ', '1.5', '1,5', '10m', '2 H'].map(seconds)).toEqual([90, 1.5, 1.5, 600, 7200]);
  for (const bad of ['1,200', '0', '-1', '', 'm']) expect(() => seconds(bad)).toThrow('above zero');
});
