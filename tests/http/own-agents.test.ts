import { describe, expect, test } from 'vitest';
import { allRoutes } from '../../server-push-relay/http/routes/index.ts';
import { MINUTE } from '../support/rig.ts';
import { answer, startTeam, WORD } from '../support/team.ts';
import { wiredNtfyPhone } from '../support/wired-ntfy.ts';

const SESSION = '/api/boxes/:box/sessions/:id';
const hasWord = (value) => JSON.stringify(value ?? null).includes(WORD);
const types = ({ received }) => received.map(({ data }) => data.type);
const assign = ({ api }, { device }, person) => api('PUT', `/api/devices/${device.id}/person`, { person });

/** Allows a prompt with a rule for its session, which is made once the agent has taken the answer. */
async function makeRule({ rig, prompt, link }, device) {
  const card = await prompt();
  const answering = answer(device, card, 'allow', { remember: 'command' });
  await expect.poll(() => rig.approval(card.remoteId).status).toBe('sending');
  await link('wait', { agent: 'claude', key: card.key, waitSeconds: 0 });
  await link('settle', { agent: 'claude', key: card.key, result: 'taken' });
  await answering;
  return rig.relay.inbox.rules.all()[0];
}

/** Ann's agent, with one of everything that it can leave. */
async function busyTeam() {
  const team = await startTeam();
  await team.report({ type: 'began', text: `Build ${WORD}` });
  const rule = await makeRule(team, team.ann);
  await team.asAgent('notify', { text: `Built ${WORD}` });
  await team.asAgent('spend', { task: WORD, budgetCents: 900, tool: WORD, cents: 100, waitSeconds: 0 });
  await team.ask({ task: WORD });
  await team.ask();
  return { ...team, rule, card: await team.prompt(`ship ${WORD}`) };
}

// Every other route that names an approval or a session is for owners alone.
const alsoForAnn = [
  'GET /api/approvals/:id',
  'GET /api/approvals/:id/changes',
  'POST /api/approvals/:id/decision',
  'POST /api/approvals/:id/reveal',
  'POST /api/approvals/:id/withdrawal',
  `DELETE ${SESSION}/turns/:turn`,
  `GET ${SESSION}`,
  `GET ${SESSION}/changes`,
  `GET ${SESSION}/pictures/:picture`,
  `GET ${SESSION}/transcript`,
  `POST ${SESSION}/cancel`,
  `POST ${SESSION}/prompt`,
  `POST ${SESSION}/steer`,
  `POST ${SESSION}/undo`,
];

test('every route, as an owner, the agent’s person and another person', async () => {
  const { rig, owner, ann, bob, card, sessionId } = await busyTeam();
  const viewer = rig.pair('viewer');
  const body = { digest: 'stale', decision: 'deny', text: 'Go on', requestId: 'request-1' };
  const admitted = { owner: [], ann: [], bob: [], viewer: [] };
  const shown = { owner: [], ann: [], bob: [], viewer: [] };
  const named = [];
  for (const { method, path } of allRoutes(rig.relay)) {
    const name = `${method} ${path}`;
    const id = path.includes('/approvals/:id') ? card.id : path.startsWith(SESSION) ? sessionId : undefined;
    if (id) named.push(name);
    else if (method !== 'GET') continue;
    const url = path
      .replace(':box', card.boxId)
      .replace(':id', id ?? 'none')
      .replaceAll(/:\w+/g, 'none');
    for (const [who, { api }] of Object.entries({ owner, ann, bob, viewer })) {
      const reply = await api(method, url, method === 'GET' || method === 'DELETE' ? undefined : body);
      const isAbsent = /no such (approval|session)/.test(reply.body?.error?.message ?? '');
      if (id && reply.status !== 403 && !isAbsent) admitted[who].push(name);
      if (hasWord(reply.body)) shown[who].push(name);
    }
    rig.clock.skip(100);
  }
  expect(admitted.owner).toEqual(named);
  expect(admitted.ann.sort()).toEqual([...alsoForAnn].sort());
  expect([admitted.bob, admitted.viewer, shown.bob, shown.viewer]).toEqual([[], [], [], []]);
  const reading = [
    '/api/state',
    '/api/history',
    '/api/rules',
    '/api/terminals',
    SESSION,
    `${SESSION}/transcript`,
  ];
  for (const who of ['owner', 'ann'])
    expect(shown[who]).toEqual(expect.arrayContaining(reading.map((path) => `GET ${path}`)));
});

test('another person gets no task, notice or search result, and cannot end a rule', async () => {
  const { rig, ann, bob, rule } = await busyTeam();
  const task = rig.state().sessions.find(({ kind }) => kind === 'task');
  const paths = [
    `/api/boxes/desk/sessions/${task.id}`,
    ...rig.state().approvals.map(({ id }) => `/api/approvals/${id}`),
  ];
  expect(paths).toHaveLength(6);
  for (const path of paths)
    expect([(await ann.api('GET', path)).status, (await bob.api('GET', path)).status]).toEqual([200, 404]);
  const found = async ({ api }, words) => (await api('GET', `/api/history?q=${words}`)).body.approvals.length;
  expect([await found(ann, WORD), await found(bob, WORD)]).toEqual([5, 0]);
  // This word is only in the session's title.
  expect([await found(ann, 'build'), await found(bob, 'build')]).toEqual([2, 0]);
  const end = async ({ api }) => (await api('DELETE', `/api/rules/${rule.id}`)).status;
  expect([await end(bob), await end(ann)]).toEqual([404, 204]);
});

test('a token with no person stays everybody’s, and its terminal the owners’', async () => {
  const { rig, bob, owner } = await startTeam();
  await rig.link('POST', '/agent/ask', { question: 'Shared?', waitSeconds: 0 });
  await rig.advance(1_000);
  expect([owner, bob].map(types)).toEqual([['ask'], ['ask']]);
  expect((await answer(bob, rig.state().approvals[0])).status).toBe(200);
});

test('its person prompts it, and their viewer only reads', async () => {
  const { rig, ann, link, report, session, sessionId } = await startTeam();
  const viewer = rig.pair('viewer', 'Wall', 'Ann');
  await report({ type: 'opened', title: WORD });
  const listen = (waitSeconds) => link('orders', { session, takes: ['prompt'], waitSeconds });
  await listen(0);
  const path = `/api/boxes/claude_terminal/sessions/${sessionId}`;
  const prompt = { text: 'Go on', requestId: 'request-1' };
  expect((await viewer.api('GET', path)).body.session).toMatchObject({ title: WORD, yours: true });
  expect((await viewer.api('POST', `${path}/prompt`, prompt)).status).toBe(403);
  const prompting = ann.api('POST', `${path}/prompt`, prompt);
  const { next } = await listen(25);
  expect(next.order).toEqual({ type: 'prompt', text: 'Go on' });
  await link('confirm', { session, key: next.key });
  expect((await prompting).status).toBe(200);
});

test('an approver on its floor gets its requests, and not its task, until its person is removed', async () => {
  const { rig, bob, ask } = await startTeam({ approvers: ['Bob'], approvalsNeeded: 1 });
  const card = await ask({ task: 'release' });
  await rig.advance(1_000);
  const { approvals, sessions } = (await bob.api('GET', '/api/state')).body;
  expect([approvals.map(({ id }) => id), sessions, types(bob)]).toEqual([[card.id], [], ['ask']]);
  expect((await answer(bob, card)).body.approval.status).toBe('approved');
  rig.relay.people.remove('Ann');
  expect((await bob.api('GET', `/api/approvals/${card.id}`)).status).toBe(404);
});

describe('the polled state', () => {
  const poll = async ({ api }, rev, wait = 0) =>
    (await api('GET', `/api/state?after=${rev}&delta=1&wait=${wait}`)).body;

  test('has none of it in another person’s changes', async () => {
    const { rig, ann, bob, prompt } = await startTeam();
    const { rev } = rig.state();
    await prompt();
    expect(await poll(ann, rev)).toMatchObject({ approvals: [{}], sessions: [{}], removed: {} });
    expect(await poll(bob, rev)).toMatchObject({ approvals: [], sessions: [], removed: {} });
  });

  test('comes whole, as its new person’s, to a device that is assigned while it waits', async () => {
    const { rig, owner, ann, bob, prompt } = await startTeam();
    await prompt();
    const { rev } = rig.state();
    const waiting = poll(ann, rev, 25);
    await expect.poll(() => rig.relay.devices.get(ann.device.id).lastSeenAt).not.toBeNull();
    await assign(owner, ann, 'Bob');
    await assign(owner, bob, 'Ann');
    const [lost, gained] = [await waiting, await poll(bob, rev)];
    expect([lost.removed, gained.removed]).toEqual([undefined, undefined]);
    expect(lost).toMatchObject({ person: 'Bob', approvals: [], sessions: [] });
    expect(gained).toMatchObject({ person: 'Ann', approvals: [{}], sessions: [{}] });
  });
});

test('a rule stops answering once its device is another person’s', async () => {
  const team = await startTeam();
  const { rig, owner, ann, prompt } = team;
  await makeRule(team, ann);
  expect(await prompt()).toMatchObject({ status: 'sending', answeredVia: 'rule' });
  await assign(owner, ann, 'Bob');
  expect([(await prompt()).status, rig.relay.inbox.rules.all()]).toEqual(['pending', []]);
});

describe('pushes', () => {
  test('of requests, notices, a stuck terminal and Finished go to its person alone', async () => {
    const { rig, owner, ann, bob, ask, asAgent, report, link, session } = await startTeam();
    await ask();
    await asAgent('notify', { text: `Built ${WORD}` });
    await report({ type: 'began', text: `Build ${WORD}` });
    await report({ type: 'stuck', text: 'Sign in' });
    await rig.advance(40_000);
    await link('orders', { session, takes: ['prompt'], waitSeconds: 0 });
    await report({ type: 'ended', status: 'answered', answer: `Done with ${WORD}` });
    await rig.advance(5_000);
    expect([owner, ann, bob].map(types)).toEqual([[], ['ask', 'notice', 'stuck', 'turn'], []]);
    expect(ann.received.at(-1)).toMatchObject({ body: `Done with ${WORD}`, data: { replyTo: {} } });
    for (const { tag } of ann.received) expect(tag).toMatch(/^[\w-]{1,32}$/);
  });

  test('tell another person nothing in a badge, a flood’s summary or the end of a pause', async () => {
    const { rig, bob, ask } = await startTeam();
    const pause = (pause) => bob.api('PATCH', '/api/push/quiet', { pause, timeZone: 'UTC' });
    await pause('indefinite');
    for (let count = 0; count < 12; count++) await ask();
    await rig.advance(MINUTE);
    await pause('off');
    await rig.advance(MINUTE);
    await bob.api('POST', '/api/push/test');
    expect(bob.received).toMatchObject([{ data: { type: 'test', pending: 0 } }]);
  });

  test('go to the owners once its person has no device that can answer', async () => {
    const { rig, owner, ann, bob, ask } = await startTeam();
    await ask();
    await rig.advance(1_000);
    rig.relay.devices.revoke(ann.device.id);
    await rig.advance(1_000);
    expect([owner, bob].map(types)).toEqual([['ask'], []]);
  });

  test('go to the owners too where its person alone is not enough', async () => {
    const { rig, owner, ann, bob, ask } = await startTeam();
    await ask({ approvals: 2 });
    await rig.advance(1_000);
    expect([owner, ann, bob].map(types)).toEqual([['ask'], ['ask'], []]);
  });

  test('that were still owed are dropped when the device changes hands', async () => {
    const { rig, owner, ann, ask, asAgent } = await startTeam();
    ann.reply = 503;
    await ask();
    await asAgent('notify', { text: `Built ${WORD}` });
    await rig.advance(1_000);
    await assign(owner, ann, 'Cy');
    ann.reply = 201;
    await rig.advance(2 * MINUTE);
    expect([ann.attempts > 0, ann.received]).toEqual([true, []]);
  });

  test('reach her ntfy topic and no shared one, whose old buttons die when it changes hands', async () => {
    const { rig, owner, ask } = await startTeam();
    const hers = await wiredNtfyPhone(rig, { person: 'Ann' });
    const shared = await wiredNtfyPhone(rig, {}, hers.server);
    const { remoteId } = await ask();
    await rig.advance(1_000);
    expect([hers, shared].map(({ messages }) => hasWord(messages()))).toEqual([true, false]);
    const sent = hers.messages().length;
    await assign(owner, hers, 'Cy');
    await hers.press('Approve');
    await rig.advance(MINUTE);
    expect([rig.approval(remoteId).status, hers.messages().length]).toEqual(['pending', sent]);
  });

  test('of a request never reach a viewer’s app, and reach a viewer’s ntfy topic without a sound', async () => {
    const { rig, bob } = await startTeam();
    const topic = await wiredNtfyPhone(rig, { role: 'viewer' });
    const viewer = rig.subscriber('viewer');
    await rig.link('POST', '/agent/ask', { question: 'Shared?', waitSeconds: 0 });
    await rig.advance(5_000);
    expect([types(bob).at(-1), types(viewer)]).toEqual(['ask', []]);
    expect(topic.last().message).toContain('Shared?');
    expect(topic.last().priority).toBeLessThan(3);
  });
});
