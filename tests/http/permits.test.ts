import { describe, expect, test } from 'vitest';
import { wideningBy } from '../../server-push-relay/http/permits.ts';
import { allRoutes } from '../../server-push-relay/http/routes/index.ts';
import { distrust, listUnconfirmed, readmit } from '../../server-push-relay/store/unconfirmed.ts';
import { withPasskey } from '../support/authenticator.ts';
import { apiClient } from '../support/relay-process.ts';
import { MINUTE, startRig } from '../support/rig.ts';
import { tempDir } from '../support/temp.ts';
import { wiredNtfyPhone, wiredNtfyServer } from '../support/wired-ntfy.ts';

const PAIR = ['POST', '/api/pairing-codes', { role: 'owner' }];

const cardOf = (rig) =>
  rig.state().approvals.findLast(({ tool, status }) => tool === 'nod' && status === 'pending');
const answer = (device, { id, digest }, decision = 'allow') =>
  device.api('POST', `/api/approvals/${id}/decision`, { decision, digest });

/** What the terminal gets: `done`, or the code of the refusal. */
const tryAs = (rig, [method, path, body], permit?) =>
  rig.link(method, path, body, { permit }).then(
    () => 'done',
    (error) => error.code,
  );

async function asks(rig, [method, path, body]) {
  const error = await rig.link(method, path, body).catch((error) => error);
  expect(error?.code).toBe('permit_required');
  return { ...error.extra, card: cardOf(rig) };
}

async function withOwner() {
  const rig = await startRig();
  return { rig, owner: rig.subscriber() };
}

const raise = (changes) => () => ['PATCH', '/api/boxes/desk/spending', changes];

async function callInFlight(rig, api) {
  const request = { task: 'lab', budgetCents: 900, tool: 'buy', cents: 900, attempt: 'one', waitSeconds: 0 };
  return (await api(rig, request)).callId;
}
const byTerminal = (rig, request) => rig.link('POST', '/agent/spend', request);
const byToken = async (rig, request) =>
  (await apiClient(rig.url, rig.relay.agents.add('Script').token)('POST', '/agent/spend', request)).body;

const widenings = {
  'POST /api/pairing-codes': {
    'Pair a new viewer': () => ['POST', '/api/pairing-codes', { role: 'viewer' }],
  },
  'POST /api/ntfy-pairings': {
    'Pair an ntfy topic as an owner': (rig) => [
      'POST',
      '/api/ntfy-pairings',
      { server: wiredNtfyServer(rig).url, role: 'owner' },
    ],
  },
  'POST /api/ntfy-channels': {
    'Pair an ntfy topic as an approver': () => [
      'POST',
      '/api/ntfy-channels',
      { server: 'https://ntfy.test' },
    ],
  },
  'PATCH /api/devices/:id': {
    'Show details': (rig, { device }) => {
      rig.relay.devices.prefer(device.id, { hideDetails: true });
      return ['PATCH', `/api/devices/${device.id}`, { hideDetails: false }];
    },
  },
  'DELETE /api/devices/:id': {
    'Revoke the last owner': (_, { device }) => ['DELETE', `/api/devices/${device.id}`],
  },
  'PUT /api/devices/:id/person': {
    'in a person’s name': (_, { device }) => ['PUT', `/api/devices/${device.id}/person`, { person: 'Ann' }],
    'Take a person’s name off': (rig) => [
      'PUT',
      `/api/devices/${rig.pair('approver', 'Tablet', 'Ann').device.id}/person`,
      { person: null },
    ],
  },
  'DELETE /api/people/:name': {
    'Remove the last owner': (rig, { device }) => {
      rig.relay.devices.assign(device.id, 'Ann');
      return ['DELETE', '/api/people/ann'];
    },
  },
  'POST /api/agents': { 'spend $100.00 a day unasked': () => ['POST', '/api/agents', { name: 'Script' }] },
  'PATCH /api/agents/:id': {
    'from $100.00 to $100.01': () => ['PATCH', '/api/agents/terminal', { dailyCeilingCents: 10_001 }],
    'from $5.00 to $6.00': (rig) => [
      'PATCH',
      `/api/agents/${rig.relay.agents.add('Script', 500).agent.id}`,
      { dailyCeilingCents: 600 },
    ],
  },
  'PATCH /api/boxes/:box/spending': {
    'Raise the threshold from $100.00 to $200.00': raise({ approvalThresholdCents: 20_000 }),
    'Raise the default budget from $0.00 to $0.01': raise({
      approvalThresholdCents: 1,
      defaultBudgetCents: 1,
    }),
  },
  'POST /agent/settle': {
    'Count a call of $9.00 as $0.00': async (rig) => [
      'POST',
      '/agent/settle',
      { callId: await callInFlight(rig, byTerminal), cents: 0 },
    ],
    'Count a call of $9.00 as $1.00': async (rig) => [
      'POST',
      '/agent/settle',
      { callId: await callInFlight(rig, byToken), cents: 100, exitCode: 0 },
    ],
  },
  'POST /api/boxes': {
    'Add an agent': (rig) => {
      rig.processes.programs.set('helper', ({ exit }) => exit(1));
      return ['POST', '/api/boxes', { kind: 'acp', command: ['helper'], workspace: tempDir() }];
    },
  },
  'POST /api/unconfirmed/confirm': {
    'Let 1 from the restored backup in': (rig) => {
      const { store } = rig.relay;
      const tablet = rig.pair('approver', 'Tablet');
      distrust(store);
      readmit(
        store,
        listUnconfirmed(store).find(({ name }) => name === 'Pixel'),
        'Pixel',
      );
      return ['POST', '/api/unconfirmed/confirm', { ids: [tablet.device.id] }];
    },
  },
  // It widens only while there is nobody to ask, and is then refused: see cli/restore.test.ts.
  'DELETE /api/unconfirmed/:id': {},
  'PUT /api/gate': {
    'from all to risky': async (rig) => {
      await rig.link('PUT', '/api/gate', { policy: 'all' });
      return ['PUT', '/api/gate', { policy: 'risky' }];
    },
  },
  'POST /api/passkey-codes': { 'add a passkey': () => ['POST', '/api/passkey-codes'] },
  'POST /api/passkeys/:id/confirm': {
    'Confirm the passkey of Tablet': async (rig) => {
      const { enrolled } = await withPasskey(rig, rig.pair('approver', 'Tablet'));
      return ['POST', `/api/passkeys/${enrolled.body.passkeys[0].id}/confirm`];
    },
  },
  'POST /api/passkeys/:id/remove': {
    'Remove the last passkey': async (rig, owner) => {
      const { enrolled } = await withPasskey(rig, owner);
      return ['POST', `/api/passkeys/${enrolled.body.passkeys[0].id}/remove`];
    },
  },
};

test('every route that the terminal may call says what it could gain by it', async () => {
  const open = allRoutes((await startRig()).relay).filter(({ access }) =>
    ['reader', 'operator', 'admin', 'terminal', 'agent'].includes(access),
  );
  const named = (wanted) =>
    open.filter((route) => wanted(wideningBy(route))).map(({ method, path }) => `${method} ${path}`);
  expect(named((widens) => widens === undefined)).toEqual([]);
  expect(named((widens) => widens !== 'never').sort()).toEqual(Object.keys(widenings).sort());
});

test.each(Object.values(widenings).flatMap(Object.entries))(
  'the terminal needs an allow for: %s',
  async (title, prepare) => {
    const { rig, owner } = await withOwner();
    const request = await prepare(rig, owner);
    const denied = await asks(rig, request);
    expect(denied).toMatchObject({ waitingFor: ['Pixel'], card: { title: expect.stringContaining(title) } });
    expect(denied.card.ruleOffers).toBeUndefined();
    await answer(owner, denied.card, 'deny');
    expect(await tryAs(rig, request, denied.key)).toBe('permit_required');

    const { key, card } = await asks(rig, request);
    expect((await answer(owner, card)).body.approval.status).toBe('approved');
    expect(await rig.settle(tryAs(rig, request, key))).toBe('done');
  },
);

test('tightening asks nobody', async () => {
  const { rig, owner } = await withOwner();
  const { agent } = rig.relay.agents.add('Script');
  const callId = await callInFlight(rig, byTerminal);
  for (const request of [
    ['PATCH', '/api/boxes/desk/spending', { approvalThresholdCents: 5, defaultBudgetCents: 0 }],
    ['PATCH', '/api/agents/terminal', { dailyCeilingCents: 0 }],
    ['POST', '/agent/settle', { callId, cents: 900 }],
    ['DELETE', `/api/agents/${agent.id}`],
    ['DELETE', `/api/devices/${rig.pair('owner', 'Laptop').device.id}`],
    ['DELETE', '/api/pairing-codes'],
    ['PATCH', `/api/devices/${owner.device.id}`, { hideDetails: true }],
    ['PUT', '/api/gate', { policy: 'all' }],
  ])
    expect(await tryAs(rig, request), request[1]).toBe('done');
  expect(rig.state().approvals).toEqual([]);
});

test("the terminal cannot raise a task's budget", async () => {
  const { rig } = await withOwner();
  const { task } = await rig.link('POST', '/agent/tasks', { task: 'lab', budgetCents: 100 });
  expect(await tryAs(rig, ['POST', '/agent/tasks', { task: 'lab', budgetCents: 200 }])).toBe('conflict');
  const path = `/api/boxes/desk/sessions/${task.id}/task-budget`;
  expect(await tryAs(rig, ['PUT', path, { budgetCents: 200 }])).toBe('forbidden');
});

describe('an allow', () => {
  async function allowed(request = PAIR) {
    const { rig, owner } = await withOwner();
    const { key, card } = await asks(rig, request);
    await answer(owner, card);
    return { rig, owner, key };
  }

  test('works once, also after a restart', async () => {
    const { rig, key } = await allowed();
    await rig.restart();
    const outcomes = await Promise.all([tryAs(rig, PAIR, key), tryAs(rig, PAIR, key)]);
    expect(outcomes.sort()).toEqual(['done', 'permit_required']);
  });

  test('works for no other request, even one whose card would read the same', async () => {
    const channel = (token) => ['POST', '/api/ntfy-channels', { server: 'https://ntfy.test', token }];
    const { rig, key } = await allowed(channel('tk_one'));
    expect(await tryAs(rig, PAIR, key)).toBe('permit_required');
    expect(await tryAs(rig, channel('tk_two'), key)).toBe('permit_required');
    expect(await tryAs(rig, channel('tk_one'), key)).toBe('done');
  });

  test('cannot be saved for later', async () => {
    const { rig, key } = await allowed();
    expect((await rig.link('POST', '/agent/wait', { key })).approved).toBe(true);
    rig.clock.skip(11 * MINUTE);
    expect(await tryAs(rig, PAIR, key)).toBe('permit_required');
  });

  test('ends with the device that gave it', async () => {
    const { rig, owner, key } = await allowed();
    await rig.pair('owner', 'Laptop').api('DELETE', `/api/devices/${owner.device.id}`);
    expect(await tryAs(rig, PAIR, key)).toBe('permit_required');
  });

  test("of the terminal's own question under the same key gives nothing", async () => {
    const { rig, owner, key } = await allowed();
    await tryAs(rig, PAIR, key);
    await rig.link('POST', '/agent/ask', {
      question: 'Lunch?',
      key,
      tool: 'nod',
      grants: 'access',
      timeoutSeconds: 60,
      waitSeconds: 0,
    });
    const lunch = rig.state().approvals.find(({ title }) => title === 'Lunch?');
    expect([lunch.tool, lunch.grants]).toEqual([null, undefined]);
    await answer(owner, lunch);
    expect(await tryAs(rig, PAIR, key)).toBe('permit_required');
  });
});

test("a spend cannot take Nod's own tool name", async () => {
  const { rig } = await withOwner();
  const spend = { task: 'lab', tool: ' Nod', cents: 1, attempt: 'one', waitSeconds: 0 };
  await expect(rig.link('POST', '/agent/spend', spend)).rejects.toThrow('marks what Nod itself asks');
});

test('the card of a command that has died is withdrawn', async () => {
  const { rig } = await withOwner();
  const { card } = await asks(rig, PAIR);
  await rig.advance(30_000);
  expect(rig.relay.inbox.get(card.id).status).toBe('withdrawn');
});

describe('who is asked', () => {
  const buttons = ({ received }) => received.at(-1).data.actions.map(({ action }) => action);

  test('nobody, while only a viewer is paired', async () => {
    const rig = await startRig();
    rig.pair('viewer');
    expect(await tryAs(rig, PAIR)).toBe('done');
  });

  test('an approver can deny, but only an owner is offered Approve and can allow', async () => {
    const { rig, owner } = await withOwner();
    const approver = rig.subscriber('approver', { name: 'Tablet' });
    const { card, waitingFor } = await asks(rig, PAIR);
    await rig.advance(1_000);
    expect([waitingFor, card.needsOwner]).toEqual([['Pixel'], true]);
    expect([buttons(owner), buttons(approver)]).toEqual([
      ['allow', 'deny'],
      ['review', 'deny'],
    ]);
    expect((await answer(approver, card)).status).toBe(403);
    expect((await answer(approver, card, 'deny')).status).toBe(200);
  });

  test('an approver, from the moment that the last owner has left', async () => {
    const { rig, owner } = await withOwner();
    const approver = rig.pair('approver', 'Tablet');
    const { key, card } = await asks(rig, PAIR);
    await owner.api('DELETE', '/api/me');
    expect(cardOf(rig).needsOwner).toBeUndefined();
    await answer(approver, card);
    expect(await tryAs(rig, PAIR, key)).toBe('done');
    expect(await tryAs(rig, ['DELETE', `/api/devices/${approver.device.id}`])).toBe('permit_required');
  });

  test('an ntfy topic with no owner, whose address the terminal is not told again', async () => {
    const rig = await startRig();
    const phone = await wiredNtfyPhone(rig);
    const { key, waitingFor } = await asks(rig, PAIR);
    await rig.advance(1_000);
    await phone.press('Approve');
    expect([waitingFor, await tryAs(rig, PAIR, key)]).toEqual([['ntfy'], 'done']);

    const { id } = phone.device;
    const replies = [
      await rig.link('GET', '/api/devices'),
      await rig.link('PATCH', `/api/devices/${id}`, {}),
      await rig.link('PATCH', '/api/push/quiet', { deviceId: id, pause: 'off', timeZone: 'UTC' }),
    ];
    expect(JSON.stringify(replies)).not.toContain(phone.last().topic);
  });

  test('the second of two owners that are revoked at once', async () => {
    const { rig, owner } = await withOwner();
    const revoke = ({ device }) => tryAs(rig, ['DELETE', `/api/devices/${device.id}`]);
    const outcomes = await Promise.all([owner, rig.pair('owner', 'Laptop')].map(revoke));
    expect(outcomes.sort()).toEqual(['done', 'permit_required']);
  });

  test('a passkey under a policy, except for the invite that replaces a lost one', async () => {
    const { rig, owner } = await withOwner();
    await withPasskey(rig, owner);
    await rig.link('PUT', '/api/gate', { policy: 'risky' });
    const { card } = await asks(rig, PAIR);
    expect((await answer(owner, card)).body.error.code).toBe('passkey_required');
    await answer(owner, card, 'deny');
    const invite = await asks(rig, ['POST', '/api/passkey-codes']);
    expect((await answer(owner, invite.card)).status).toBe(200);
  });
});

test("a newcomer's first agent is one tap on a notification that names the program and the folder", async () => {
  const { rig, owner } = await withOwner();
  rig.processes.programs.set('claude-agent-acp', () => {});
  await asks(rig, ['POST', '/api/boxes', { kind: 'acp', preset: 'claude', workspace: '/usr' }]);
  await rig.advance(1_000);
  const { body, data } = owner.received.at(-1);
  expect(body).toContain('--workspace /usr -- /wired/bin/claude-agent-acp');
  expect(data.actions[0].action).toBe('allow');
  expect(rig.processes.children).toEqual([]);
});
