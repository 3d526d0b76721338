import { expect, test } from 'vitest';
import { allowedSoFar, stillNeeded } from '#protocol/tally.ts';
import { MINUTE, startRig } from '../support/rig.ts';
import { wiredNtfy, wiredNtfyPhone } from '../support/wired-ntfy.ts';

const labels = (actions = []) => actions.map(({ title, label }) => title ?? label);
const sounds = ({ received }) => received.filter(({ silent }) => !silent).length;
const last = ({ received }) => received.at(-1);

async function startTeam() {
  const rig = await startRig();
  const join = (person, { role = 'approver', name = `${person}’s phone`, host = undefined } = {}) =>
    rig.subscriber(role, { name, person, host });
  const team = { owner: join('lead', { role: 'owner' }), ops: join('ops'), security: join('security') };

  async function ask(fields = {}) {
    const request = { question: 'Deploy?', approvers: ['ops', 'security'], approvals: 2, ...fields };
    await rig.terminal('POST', '/agent/ask', {
      ...request,
      key: request.question,
      leaseSeconds: 3_600,
      waitSeconds: 0,
    });
    await rig.advance(1_000);
    const { id, digest } = rig.state().approvals.find(({ title }) => title === request.question);
    const post = async (device, path, body) => {
      expect((await device.api('POST', `/api/approvals/${id}/${path}`, body)).status).toBe(200);
      await rig.advance(1_000);
    };
    return {
      allow: (device) => post(device, 'decision', { decision: 'allow', digest }),
      withdraw: (device) => post(device, 'withdrawal', {}),
    };
  }
  return { rig, join, ask, ...team };
}

test('only those who are named are buzzed, and only their badge counts it', async () => {
  const { join, ask, owner, ops, security } = await startTeam();
  const viewer = join('ops', { role: 'viewer', name: 'Wall' });
  await ask();
  for (const { received } of [ops, security]) {
    expect(received).toMatchObject([
      { silent: false, app_badge: 1, title: expect.stringMatching(/ · 0 of 2$/) },
    ]);
    expect(received[0].body).toContain('Deploy?\nNeeds ops and security');
    expect(labels(received[0].data.actions)).toEqual(['Approve', 'Deny']);
  }
  expect([owner.received, viewer.received]).toEqual([[], []]);
  await owner.api('POST', '/api/push/test');
  expect(last(owner).app_badge).toBe(0);
});

test('an allow quietly updates those still needed, and takes the buttons from its person’s other devices', async () => {
  const { rig, join, ask, owner, ops, security } = await startTeam();
  const laptop = join('ops', { name: 'Laptop' });
  const iphone = join('security', { name: 'iPhone', host: 'web.push.apple.com' });
  const { allow } = await ask();
  await allow(ops);
  await rig.restart();
  await rig.advance(MINUTE);

  const devices = [owner, ops, laptop, security, iphone];
  expect(devices.map(({ received }) => received.length)).toEqual([0, 1, 2, 2, 1]);
  expect(last(security)).toMatchObject({
    ...{ silent: true, tag: security.received[0].tag, title: expect.stringMatching(/ · 1 of 2$/) },
    data: { type: 'ask', approval: { allowedBy: [{ person: 'ops' }] } },
  });
  expect(last(security).body).toContain('1 of 2 allowed: ops\nStill needs security');
  expect(labels(last(security).data.actions)).toEqual(['Approve', 'Deny']);
  expect(last(laptop)).toMatchObject({ silent: true, app_badge: 0, title: '1 of 2 allowed: ops' });
  expect(last(laptop).data.actions).toBeUndefined();

  await allow(security);
  expect([ops, laptop].map((device) => last(device).title)).toEqual(
    Array(2).fill('Approved by ops and security'),
  );
  expect(devices.map(sounds)).toEqual([0, 1, 1, 1, 1]);
});

test('whoever has allowed gets no reminder, and a quiet update does not cost the others theirs', async () => {
  const { rig, ask, ops, security } = await startTeam();
  const { allow } = await ask({ timeoutSeconds: 600 });
  await rig.advance(6.5 * MINUTE);
  await allow(ops);
  await rig.advance(MINUTE);
  expect([ops, security].map(sounds)).toEqual([1, 2]);
  expect(last(security).title).toMatch(/^Expires soon: .* · 1 of 2$/);
});

test.each([
  ['withdrawn', ({ withdraw, laptop }) => withdraw(laptop)],
  ['from a device that is revoked', ({ rig, laptop }) => rig.relay.devices.revoke(laptop.device.id)],
])('an allow that is %s buzzes its person again, and nobody else', async (_how, takeAway) => {
  const { rig, join, ask, ops, security } = await startTeam();
  const laptop = join('ops', { name: 'Laptop' });
  const { allow, withdraw } = await ask();
  await allow(laptop);
  await takeAway({ rig, withdraw, laptop });
  await rig.advance(5_000);
  expect(last(ops)).toMatchObject({ silent: false, app_badge: 1, data: { type: 'ask', reminder: true } });
  expect(last(ops).body).toContain('The allow from ops');
  expect(last(security)).toMatchObject({ silent: true, title: expect.stringMatching(/ · 0 of 2$/) });
  expect([ops, security].map(sounds)).toEqual([2, 1]);
});

test('so does one that came and went while the push service was down', async () => {
  const { rig, join, ask, ops } = await startTeam();
  const laptop = join('ops', { name: 'Laptop' });
  const { allow, withdraw } = await ask();
  laptop.reply = 503;
  await allow(ops);
  await withdraw(ops);
  laptop.reply = 201;
  await rig.advance(MINUTE);
  expect(laptop.received.map(({ silent }) => silent)).toEqual([false, false]);
});

test('the summary after a pause leaves out what waits only for others', async () => {
  const { rig, ask, ops } = await startTeam();
  await ops.api('PATCH', '/api/push/quiet', { pause: 'indefinite' });
  const { allow } = await ask();
  await ask({ question: 'Migrate?' });
  await allow(ops);
  await ops.api('PATCH', '/api/push/quiet', { pause: 'off' });
  await rig.advance(10_000);
  expect(ops.received).toMatchObject([{ title: '1 thing still needs you', body: 'Migrate?' }]);
});

test('with details hidden, no push names a person or a count', async () => {
  const { join, ask, ops, security } = await startTeam();
  const laptop = join('ops', { name: 'Laptop' });
  for (const device of [laptop, security]) await device.api('PATCH', '/api/me', { hideDetails: true });
  await (await ask()).allow(ops);
  const pushes = [...laptop.received, ...security.received];
  expect(pushes.map(({ data }) => data.type)).toEqual(['ask', 'outcome', 'ask']);
  expect(pushes.map(({ plaintext }) => plaintext).join()).not.toMatch(/\bops\b|security| of 2/);
});

test('an ntfy topic gets no Approve, also after Read it, and nothing that is for named people', async () => {
  const { rig, ask } = await startTeam();
  const linked = await wiredNtfy(rig);
  const alone = await wiredNtfyPhone(rig);
  await ask();
  expect([...linked.messages, ...alone.messages()].filter(({ message }) => /Deploy/.test(message))).toEqual(
    [],
  );

  await ask({ question: 'Tag it?', approvers: undefined });
  expect(labels(linked.messages.at(-1).actions)).toEqual(['Review', 'Deny']);
  expect(labels(alone.last().actions)).toEqual(['Deny']);
  expect(alone.last().message).toContain('can be allowed only in the Nod app');

  await ask({ question: 'Migrate?', detail: 'Every table', approvers: undefined });
  await alone.press('Read it');
  expect(alone.last().message).toContain('Every table');
  expect(labels(alone.last().actions)).toEqual(['Deny']);
});

test.each([
  [2, ['a', 'b'], [], ['a', 'b'], '0 of 2 allowed', 'Needs a and b'],
  [1, ['a', 'b'], [], ['a', 'b'], '0 of 1 allowed', 'Needs a or b'],
  [2, ['a', 'b', 'c'], [], ['a', 'b', 'c'], '0 of 2 allowed', 'Needs 2 of a, b and c'],
  [2, ['a', 'b', 'c'], ['a'], ['b', 'c'], '1 of 2 allowed: a', 'Still needs b or c'],
  [2, undefined, ['a'], ['b', null], '1 of 2 allowed: a', 'Still needs 1 more person'],
  [3, undefined, [null], ['a', 'b', 'c', 'd'], '1 of 3 allowed: Pixel', 'Still needs 2 more people'],
  [2, undefined, ['a', 'b'], undefined, '2 of 2 allowed: a and b', undefined],
])(
  '%i of %j, allowed by %j and waiting for %j, in words',
  (approvalsNeeded, approvers, people, waitingFor, ...words) => {
    const allowedBy = people.map((person) => ({ person, device: 'Pixel' }));
    const approval = { approvalsNeeded, approvers, allowedBy, waitingFor };
    expect([allowedSoFar(approval, String), stillNeeded(approval, String)]).toEqual(words);
  },
);
