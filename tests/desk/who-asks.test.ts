import { expect, test } from 'vitest';
import { limits } from '#protocol/limits.ts';
import { withPasskey } from '../support/authenticator.ts';
import { startAgent } from './agent-rig.ts';

test('a card names who asks and from where, and a key is the same from anywhere', async () => {
  const { rig, call, spend, pending } = await startAgent();
  for (const host of ['build-1', 'build-2']) {
    await call('ask', { question: 'Deploy?', key: 'q', waitSeconds: 0, host, folder: '/srv/app' });
    expect((await spend(5_000, { args: 1, host })).status).toBe('pending');
  }
  await rig.terminal('POST', '/agent/ask', { question: 'Sure?', waitSeconds: 0 });
  await rig.pair().api('POST', '/api/test-approval');
  expect(pending().map(({ asker }) => asker)).toEqual([
    { name: 'Shopper', host: 'build-1', folder: '/srv/app' },
    { name: 'Shopper', host: 'build-1', folder: null },
    { name: 'terminal', host: null, folder: null },
    { name: 'Nod', host: null, folder: null },
  ]);
  expect(pending()[0].detail).toBe('Deploy?');
});

test('a spend that runs a command needs a passkey under `risky`', async () => {
  const { rig, spend, pending } = await startAgent();
  await (await withPasskey(rig, rig.pair())).api('PUT', '/api/gate', { policy: 'risky' });
  await spend(300, { budgetCents: 0, command: ['rm', '-rf', 'build'] });
  await spend(300, { budgetCents: 0 });
  expect(pending()).toMatchObject([
    { risks: ['irreversible', 'runs_program'], needsPasskey: true },
    { risks: [], needsPasskey: false },
  ]);
});

test('a caller in a loop fills only its own share', async () => {
  const { rig, agent, call, spend } = await startAgent();
  const api = rig.relay.desk.apiFor(agent);
  rig.relay.store.transaction(() => {
    for (let count = 1; count < limits.pendingQuestionsPerToken; count++) api.ask({ question: 'Go?' });
  });
  const question = { question: 'Go?', waitSeconds: 0 };
  expect((await call('ask', question)).pending).toBe(true);
  expect([(await call('ask', question)).code, (await spend(5_000)).code]).toEqual(['limit', 'limit']);
  expect((await rig.terminal('POST', '/agent/ask', question)).pending).toBe(true);
});
