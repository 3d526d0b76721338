import { request } from 'node:http';
import { expect, test } from 'vitest';
import { startRig } from '../support/rig.ts';

/** Posts as curl would, and keeps what has come so far. */
function post(url, token, body) {
  const seen = { status: 0, text: '', end: undefined };
  request(url, { method: 'POST', headers: { authorization: `Bearer ${token}` } }, (response) => {
    seen.status = response.statusCode;
    response.on('data', (chunk) => (seen.text += chunk));
    response.on('end', () => (seen.end = 'whole')).on('error', () => (seen.end = 'cut'));
  })
    .on('error', () => (seen.end = 'cut'))
    .end(JSON.stringify(body));
  return seen;
}

async function held(path, body, options = {}) {
  const rig = await startRig(options);
  const { token, agent } = rig.relay.agents.add('Script');
  const seen = post(rig.url + path, token, body);
  await expect.poll(() => rig.state().approvals).toHaveLength(1);
  return { rig, agent, seen };
}

test.each([
  ['/agent/ask', { question: 'Go?', leaseSeconds: 20 }, { approved: true }],
  ['/agent/spend', { task: 't', tool: 'buy', cents: 20_000 }, { granted: true }],
])(
  '%s is never silent for half a minute, and one request still gets a late answer',
  async (path, body, reply) => {
    const { rig, seen } = await held(path, body);
    for (let beats = 1; beats <= 5; beats++) {
      await rig.advance(25_000);
      await expect.poll(() => seen.text).toBe(' '.repeat(beats));
    }
    expect(rig.state().approvals).toMatchObject([{ status: 'pending' }]);
    await rig.decide(rig.state().approvals[0], 'allow');
    await expect.poll(() => seen.end).toBe('whole');
    expect(JSON.parse(seen.text)).toMatchObject(reply);
    expect(rig.logged).toEqual(['tole is online.']);
  },
);

test('--hold still ends the wait', async () => {
  const { rig, seen } = await held('/agent/ask', { question: 'Go?' }, { hold: 40 });
  await rig.advance(40_000);
  await expect.poll(() => seen.end).toBe('whole');
  expect(JSON.parse(seen.text)).toMatchObject({ pending: true });
});

test('a failure after the 200 has begun cuts the reply, so that it cannot pass for an answer', async () => {
  const { rig, agent, seen } = await held('/agent/ask', { question: 'Go?' });
  await rig.advance(25_000);
  await expect.poll(() => seen.status).toBe(200);
  rig.relay.agents.revoke(agent.id);
  await expect.poll(() => seen.end).toBe('cut');
  expect(seen.text).toBe(' ');
});
