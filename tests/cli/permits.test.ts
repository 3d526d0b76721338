import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { scriptedCommand } from '../support/acp/rig.ts';
import { startDesk } from '../support/desk.ts';
import { apiClient, runNod, startRelay } from '../support/relay-process.ts';
import { tempDir } from '../support/temp.ts';

/** With nobody answering for the test. */
const alone = (relay, ...words) => runNod(words, { env: { NOD_DATA: relay.dataDir } });

test('each command that gives more says whom it waits for, and a denial fails it with nothing printed', async () => {
  const { relay, api, pending, answer } = await startDesk();
  await relay.nod('passkey', 'policy', 'risky');
  const commands = [
    ['pair', '--json'],
    ['agent', 'add', 'builder'],
    ['agent', 'ceiling', 'terminal', '500'],
    ['limits', '--default-budget', '99'],
    ['passkey', 'policy', 'off'],
    ['passkey', 'invite'],
    ['box', 'add', '--workspace', tempDir(), '--', ...scriptedCommand('claude')],
    ['devices', 'revoke', 'pixel'],
  ];
  for (const words of commands) {
    const run = alone(relay, ...words);
    await answer('deny', (await pending(1))[0]);
    const stderr = expect.stringMatching(
      /Waiting for an allow on Pixel….*Denied by Pixel, so nothing was changed/s,
    );
    expect(await run, words.join(' ')).toEqual({ code: 2, stdout: '', stderr });
  }
  expect((await api('GET', '/api/agents')).body).toMatchObject({
    agents: [],
    terminal: { dailyCeilingCents: 10_000 },
  });
}, 120_000);

test('a command outlives a restart while it waits, and then does what was allowed', async () => {
  const { relay, api, pending, answer } = await startDesk();
  const run = alone(relay, 'agent', 'add', 'builder', '--ceiling', '7');
  const [card] = await pending(1);
  expect(card).toMatchObject({ tool: 'nod', subject: 'nod agent add builder --ceiling 7.00' });
  await expect.poll(run.output).toContain('Waiting');
  await relay.stop();
  await relay.start();
  await answer('allow', card);
  expect(await run).toMatchObject({ code: 0, stdout: expect.stringMatching(/^agent_\S+\n$/) });
  expect((await api('GET', '/api/agents')).body.agents).toMatchObject([{ dailyCeilingCents: 700 }]);
});

test('Ctrl-C withdraws the card', async () => {
  const { relay, approvals } = await startDesk();
  const run = alone(relay, 'pair');
  await expect.poll(run.output).toContain('Waiting');
  run.child.kill('SIGINT');
  expect(await run).toMatchObject({ code: 2, stdout: '' });
  expect(await approvals()).toMatchObject([{ status: 'withdrawn' }]);
});

test('--recover pairs an owner only with the relay stopped', async () => {
  const { relay, approvals } = await startDesk();
  const recover = () => alone(relay, 'pair', '--recover', '--json');
  expect(await recover()).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining('Stop it first'),
  });
  await relay.stop();
  const { code, url } = JSON.parse((await recover()).stdout);
  expect(url).toBe(`${relay.url.replace('127.0.0.1', 'localhost')}/#/pair/${code}`);
  await relay.start();
  const { body } = await apiClient(relay.url)('POST', '/api/pair', { code, name: 'New phone' });
  expect([body.device.role, await approvals()]).toEqual(['owner', []]);
});

test('--recover makes no database in a mistyped folder', async () => {
  const dataDir = tempDir();
  expect((await alone({ dataDir }, 'pair', '--recover')).stderr).toContain('There is no database');
  expect(readdirSync(dataDir)).toEqual([]);
});

test('--cancel ends the code', async () => {
  const relay = await startRelay();
  const code = await relay.pairingCode();
  expect((await relay.nod('pair', '--cancel')).stdout).toBe('The pairing code no longer works.\n');
  expect((await apiClient(relay.url)('POST', '/api/pair', { code, name: 'Late' })).status).toBe(400);
});

test('a relay that starts with an approver to ask prints no code', async () => {
  const relay = await startRelay();
  await relay.pair({ role: 'approver' });
  await relay.stop();
  const before = relay.output().length;
  await relay.start();
  await expect.poll(() => relay.output().slice(before)).toContain('run "nod pair" to add one');
  expect(relay.output().slice(before)).not.toContain('#/pair/');
});
