import { expect, test, vi } from 'vitest';
import { MOST_PER_TOKEN, SAVE_MS } from '../../server-push-relay/boxes/terminal/heard.ts';
import { remoteRelay } from '../../server-push-relay/system/relay-link.ts';
import { startRig } from '../support/rig.ts';
import { reportEvent } from '../support/terminal-link.ts';

const call = (relay, more = {}) =>
  reportEvent(
    relay,
    { agent: 'claude', id: 's', host: 'desk', nodVersion: '1.0', ...more },
    { type: 'opened' },
  );

async function scene() {
  const rig = await startRig();
  const { token, agent } = rig.relay.agents.add('server');
  const heard = async (relay = rig.link, path = '/api/terminals') => (await relay('GET', path)).heard;
  return { rig, heard, agent, remote: remoteRelay(new URL(rig.url).origin, token) };
}

test('each agent on each machine has its last call, which is stored now and then and outlasts a restart', async () => {
  const { rig, heard } = await scene();
  const saves = vi.spyOn(rig.relay.store, 'saveSetting');
  const stored = () => saves.mock.calls.filter(([name]) => name === 'heardAgents').length;
  await call(rig.link, { agentVersion: '2.1' });
  await call(rig.link, { host: 'laptop', agentVersion: 'x'.repeat(500) });
  expect(stored()).toBe(0);
  await rig.advance(2 * SAVE_MS);
  expect(stored()).toBe(1);

  await call(rig.link, { nodVersion: '1.1' });
  const heardAt = rig.clock.now();
  await rig.restart();
  expect(await heard()).toMatchObject([
    { agent: 'claude', host: 'desk', heardAt, agentVersion: '2.1', nodVersion: '1.1' },
    { host: 'laptop', heardAt: heardAt - 2 * SAVE_MS, agentVersion: null },
  ]);
});

test('a token reads and pushes out only its own, which go when it is revoked', async () => {
  const { rig, heard, agent, remote } = await scene();
  await call(rig.link);
  for (let n = 0; n <= MOST_PER_TOKEN; n++) await call(remote, { host: `container-${n}` });
  const own = await heard(remote, '/agent/terminal/heard');
  expect([own.length, own.at(-1).host]).toEqual([MOST_PER_TOKEN, 'container-1']);
  expect(await heard(rig.link, '/agent/terminal/heard')).toMatchObject([{ host: 'desk' }]);
  rig.relay.agents.revoke(agent.id);
  expect(await heard()).toMatchObject([{ host: 'desk' }]);
});
