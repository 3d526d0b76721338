import { expect, test } from 'vitest';
import { limits } from '#protocol/limits.ts';
import { MINUTE } from '../support/rig.ts';
import { startAgent } from './agent-rig.ts';

async function startAsking() {
  const agent = await startAgent();
  const { rig, call, pending } = agent;
  const ask = (fields) => call('ask', { question: 'Go?', waitSeconds: 0, ...fields });
  function answer(parts) {
    const [{ id, digest }] = pending();
    const by = { name: 'Pixel', deviceId: 'Pixel', via: 'app' };
    return rig.settle(rig.relay.inbox.decide(id, { decision: 'allow', digest, ...parts }, by));
  }
  const content = () => rig.relay.inbox.ledger.pending().at(-1).content;
  return { ...agent, ask, answer, content };
}

const MiB = 'x'.repeat(limits.detailBytes);

test('a plain question is its words and who asks, and no more', async () => {
  const { ask, content } = await startAsking();
  await ask({});
  expect(JSON.stringify(content())).toBe(
    '{"title":"Go?","subject":"Go?","detail":"Go?","preview":[],"omitted":null,"risks":[],"tool":null,"asker":{"name":"Shopper","host":null,"folder":null}}',
  );
});

test('a body loses its colours and nothing else', async () => {
  const { ask, content } = await startAsking();
  await ask({ format: 'diff', detail: '\x1b[1;38:5:9m-a\x1b[m\x1b[K\r\n+a\x1b(B\x1b[m\x1b[2K\x1b[1A\n' });
  expect(content()).toMatchObject({ subject: 'Go?', format: 'diff', detail: '-a\r\n+a\x1b[2K\x1b[1A\n' });
});

test('line ends read the same however they were saved', async () => {
  const { ask, content } = await startAsking();
  for (const detail of ['a\r\nb\r\n', 'a\r\nb\n', 'a\rb\r']) {
    await ask({ detail });
    expect(content()).toMatchObject({ format: 'text', detail: 'a\nb\n' });
  }
});

test('the whole answer comes back, and again for its key after a restart', async () => {
  const { rig, ask, answer } = await startAsking();
  const questions = [
    { text: 'Where?', options: ['eu', { id: 'us-1', label: 'us', description: 'Ohio' }], multiple: true },
    { id: 'name', text: 'Name?' },
  ];
  await ask({ key: 'k', questions });
  const answers = [
    { questionId: 'q1', optionIds: ['o1', 'us-1'] },
    { questionId: 'name', optionIds: [], text: 'Fig' },
  ];
  await answer({ note: 'Slowly', answers });
  const reply = await ask({ key: 'k', questions });
  expect(reply).toMatchObject({ approved: true, note: 'Slowly', choices: [], text: null });
  expect(reply.answers).toEqual([
    { ...answers[0], choices: ['eu', 'us'] },
    { ...answers[1], choices: [] },
  ]);
  await rig.restart();
  expect(await ask({ key: 'k', questions })).toEqual(reply);
});

test("a spend's note reaches its caller", async () => {
  const { spend, answer } = await startAsking();
  await spend(5_000, { args: 1 });
  await answer({ decision: 'deny', note: 'Too dear' });
  expect(await spend(5_000, { args: 1 })).toMatchObject({ status: 'denied', note: 'Too dear' });
});

test('an answer is never handed to a request that shows something else', async () => {
  const { ask, answer } = await startAsking();
  const first = { detail: 'plan', link: 'https://ci.test/1', risks: ['unknown', 'irreversible'] };
  for (const place of [{ key: 'k' }, { task: 't' }]) {
    await ask({ ...first, ...place });
    await answer({});
    expect((await ask({ ...first, ...place, risks: ['irreversible', 'unknown'], host: 'b' })).approved).toBe(
      true,
    );
  }
  for (const change of [
    { detail: 'other' },
    { detail: undefined },
    { format: 'diff' },
    { link: 'https://ci.test/2' },
    { risks: [] },
    { choices: ['a'] },
    { text: true },
  ]) {
    expect((await ask({ ...first, ...change, key: 'k' })).code).toBe('conflict');
    expect((await ask({ ...first, ...change, task: 't' })).pending).toBe(true);
  }
});

test('a request that cannot be asked as meant says why, and files nothing', async () => {
  const { ask, pending } = await startAsking();
  for (const [fields, cause] of [
    [{ choices: ['EU West', 'eu  west'] }, 'is given twice'],
    [{ choices: ['a', ' '] }, 'must not be blank'],
    [{ choices: ['\u200b'] }, 'must not be blank'],
    [{ choices: ['a\nb'] }, 'one line'],
    [{ choices: [] }, 'at least 1'],
    [{ multiple: true, text: true }, 'need choices'],
    [{ text: true, questions: [{ text: 'A?' }] }, 'not both'],
    [{ questions: Array(5).fill({ text: 'A?' }) }, 'at most 4'],
    [{ questions: [{ text: 'A?', freeText: false }] }, 'cannot be answered'],
    [{ questions: [{ text: 'A?' }, { id: 'q1', text: 'B?' }] }, 'given twice'],
    [{ questions: [{ text: 'A?', options: [' '] }] }, 'must not be blank'],
    [{ questions: [{ text: 'A?', options: [7] }] }, 'must be labels'],
    [{ link: 'javascript:alert(1)' }, 'must start with http'],
    [{ link: 'https://bank.test@other.test/' }, 'user name or password'],
    [{ format: 'diff' }, 'needs a detail'],
    [{ detail: '\x1b[0m\n' }, 'is empty'],
    [{ detail: `${MiB.slice(1)}é` }, 'at most 1 MiB'],
  ])
    expect(await ask(fields)).toMatchObject({ code: 'invalid', message: expect.stringContaining(cause) });
  expect(pending()).toEqual([]);
});

test('a megabyte fits however JSON inflates it, and only where a detail can go', async () => {
  const { ask, call, content } = await startAsking();
  expect((await ask({ detail: '\x01'.repeat(limits.detailBytes) })).pending).toBe(true);
  expect(content().detail.length).toBe(limits.detailBytes);
  expect((await call('spend', { args: MiB })).code).toBe('too_large');
});

test('one token cannot fill the relay with pending details', async () => {
  const { rig, ask, call } = await startAsking();
  for (let key = 0; key < limits.pendingDetailBytesPerToken / MiB.length; key++)
    expect((await ask({ key: `${key}`, detail: MiB })).pending).toBe(true);
  expect(await ask({ detail: 'x' })).toMatchObject({
    code: 'limit',
    message: expect.stringContaining('16 MiB'),
  });
  expect((await ask({})).pending).toBe(true);
  expect(rig.relay.desk.apiFor().ask({ question: 'Go?', detail: MiB }).status).toBe('pending');
  await call('withdraw', { key: '0' });
  expect((await ask({ detail: MiB })).pending).toBe(true);
});

test('nor with held copies of one', async () => {
  const { ask, answer } = await startAsking();
  const request = { key: 'k', detail: 'x'.repeat(limits.detailBytes - 1_000), waitSeconds: 60 };
  const fitting = limits.openBodyBytesPerToken / limits.detailBytes;
  await ask({ ...request, waitSeconds: 0 });
  const held = Array.from({ length: fitting + 1 }, () => ask(request));
  expect((await Promise.race(held)).code).toBe('limit');
  await answer({});
  expect((await Promise.all(held)).filter(({ approved }) => approved)).toHaveLength(fitting);
});

test('waiting by key renews the lease, and never collects an answer that has lapsed', async () => {
  const { rig, ask, call, answer } = await startAsking();
  const wait = (key = 'k') => call('wait', { key, waitSeconds: 0 });
  await ask({ key: 'k', text: true, leaseSeconds: 5 });
  for (let turn = 0; turn < 3; turn++) {
    await rig.advance(4_000);
    expect((await wait()).pending).toBe(true);
  }
  await answer({ answers: [{ questionId: 'q1', optionIds: [], text: 'Fig' }] });
  rig.clock.skip(15 * MINUTE);
  expect([(await wait()).code, (await wait('other')).code]).toEqual(['not_found', 'not_found']);
  expect(await call('withdraw', { key: 'k' })).toMatchObject({ status: 'expired', text: null, answers: [] });
});
