import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, test, vi } from 'vitest';
import { limits } from '#protocol/limits.ts';
import { Database } from '../../server-push-relay/store/sqlite.ts';
import { addTextFunctions } from '../../server-push-relay/store/store.ts';
import { scriptedCommand } from '../support/acp/rig.ts';
import { apiClient, builtNod, type Relay, runNod, startRelay } from '../support/relay-process.ts';
import { tempDir } from '../support/temp.ts';
import { postLink } from '../support/terminal-link.ts';

const program = ['--max-old-space-size=300', builtNod];
const PATIENTLY = { timeout: 120_000, interval: 100 };
vi.setConfig({ testTimeout: 240_000, hookTimeout: 120_000 });

/** One character past Latin-1 doubles the memory that a text takes. It is three bytes. Dots are quick to mask. */
const textOf = (bytes: number, start = '') => `${start} lorem → `.padEnd(bytes - 2, '.');
const upTo = (count: number) => [...Array(count).keys()];

let relay: Relay;
let api: ReturnType<typeof apiClient>;
let scripts: (typeof api)[];

beforeAll(async () => {
  relay = await startRelay({ program });
  const tokens = [];
  for (const n of upTo(5)) tokens.push(await relay.terminal('POST', '/api/agents', { name: `Script ${n}` }));
  scripts = tokens.map(({ token }) => apiClient(relay.url, token));
  const box = ['box', 'add', '--data', relay.dataDir, '--name', 'Mine', '--workspace', tempDir()];
  await runNod([...box, '--', ...scriptedCommand('claude')]);
  ({ api } = await relay.pair());
});
afterAll(() => relay.kill());
// A relay that a test has restarted ends with that test, and one death should fail only one.
beforeEach(() => api('GET', '/api/me').then(() => {}, relay.start));

const pending = async () =>
  (await api('GET', '/api/state')).body.approvals.filter(({ status }) => status === 'pending');
const deny = ({ id, digest }) => api('POST', `/api/approvals/${id}/decision`, { decision: 'deny', digest });
const start = async (goal) => {
  const { body } = await api('POST', '/api/boxes/mine/sessions', { requestId: randomUUID(), goal });
  return `/api/boxes/mine/sessions/${body.session.id}`;
};

/** Asking for each would take minutes, so this copies the last question, as if it had been asked `count` times in all. */
async function multiplyLast(count: number) {
  await relay.stop();
  const db = new Database(join(relay.dataDir, 'nod.db'));
  addTextFunctions(db);
  const copy = (table, changes) => {
    const columns = db.pragma(`table_info(${table})`).map(({ name }) => name);
    db.exec(`WITH RECURSIVE copies (n) AS (VALUES (1) UNION SELECT n + 1 FROM copies WHERE n < ${count - 1})
      INSERT INTO ${table} SELECT ${columns.map((name) => changes[name] ?? name)}
      FROM copies, ${table} WHERE ${table}.rowid = ${db.prepare(`SELECT max(rowid) FROM ${table}`).pluck().get()}`);
  };
  db.pragma('synchronous = OFF');
  copy('desk_questions', { id: 'id || n', key: 'key || n' });
  const digest = 'substr(sha256(json_array(boxId, remoteId || n, sessionId, json(content))), 1, 32)';
  copy('approvals', { seq: 'NULL', id: 'id || n', remoteId: 'remoteId || n', digest });
  db.close();
  await relay.start();
}

test('pages and searches of a History of the largest details', async () => {
  const request = {
    question: 'Ship the log?',
    key: 'log',
    detail: textOf(limits.detailBytes),
    waitSeconds: 0,
  };
  await scripts[0]('POST', '/agent/ask', request);
  await scripts[0]('POST', '/agent/withdraw', { key: 'log' });
  await multiplyLast(110);

  const pages = await Promise.all(
    ['', '?q=lorem', '?q=ship', '?q=log'].map((query) => api('GET', `/api/history${query}`)),
  );
  expect(pages.map(({ body }) => body.approvals.length)).toEqual([50, 50, 50, 50]);
  const { stdout } = await relay.nod('log', 'lorem', '--csv');
  expect(stdout.match(/Ship the log\?","","withdrawn"/g)).toHaveLength(110);
});

test('prompts that wait, each with the most images', async () => {
  const image = { mimeType: 'image/png', data: Buffer.alloc(limits.imageBytes, 1).toString('base64') };
  const images = Array(limits.imagesPerPrompt).fill(image);
  const sessions = await Promise.all(upTo(5).map(() => start('wait')));
  const send = (n) =>
    api('POST', `${sessions[n % 5]}/prompt`, { requestId: randomUUID(), text: 'Look', images });
  const most = limits.storedImageBytes / limits.imageBytes / limits.imagesPerPrompt;
  for (const n of upTo(most)) expect((await send(n)).status).toBe(200);
  expect((await send(most)).body.error.message).toMatch(/256 MiB of images/);
  for (const session of sessions) await api('POST', `${session}/cancel`, {});
});

test.each([
  ['write', 1],
  ['command', 0],
])('five requests of 20 MB from one agent, each a %s', async (kind, shown) => {
  const session = await start(`huge ${kind} 5 20000000`);
  const entries = async () => (await api('GET', `${session}/transcript?last=100`)).body.entries;
  const denials = async () => (await entries()).filter(({ text }) => text.startsWith('Nod denied a request'));
  await expect
    .poll(async () => [(await denials()).length, (await pending()).length], PATIENTLY)
    .toEqual([5 - shown, shown]);
  for (const card of await pending()) expect((await deny(card)).status).toBeLessThan(300);
  await expect
    .poll(async () => (await entries()).findLast(({ type }) => type === 'assistant')?.text, PATIENTLY)
    .toBe(Array(5).fill('reject_once').join(' '));
});

test('the largest bodies, held open by many callers, beside which a tap still goes', async () => {
  const request = { question: 'Held?', key: 'held', detail: '\x01'.repeat(limits.detailBytes) };
  for (const script of scripts) await script('POST', '/agent/ask', { ...request, waitSeconds: 0 });
  const replies = [];
  const held = upTo(50).map((n) =>
    scripts[n % 5]('POST', '/agent/ask', request)
      // The connection of a refused body is closed, which its sender may notice first.
      .catch((error) => ({ body: error.message }))
      .then((reply) => replies.push(reply)),
  );
  await expect.poll(() => replies.length, PATIENTLY).toBe(40);
  expect(new Set(replies.flatMap(({ status }) => status ?? []))).toEqual(new Set([429]));
  for (const card of await pending()) expect((await deny(card)).status).toBeLessThan(300);
  await Promise.all(held);
  expect(replies.filter(({ body }) => body.status === 'denied')).toHaveLength(10);
});

test('the longest prompts of every agent in a terminal share one room', async () => {
  const detail = textOf(limits.promptDetailChars);
  const content = {
    title: 'Write',
    subject: null,
    detail,
    preview: [],
    omitted: null,
    risks: [],
    tool: 'Write',
  };
  const waits = [];
  let taken = 0;
  for (const n of upTo(30)) {
    const [script, agent, key] = [scripts[n % 5], ['claude', 'codex', 'opencode'][n % 3], `${n}`];
    const { status } = await postLink(script, 'ask', {
      session: { agent, id: 'one' },
      at: Date.now(),
      key,
      content,
    });
    if (status === 429) continue;
    taken++;
    const wait = async () => {
      while ((await postLink(script, 'wait', { agent, key })).body.pending);
    };
    waits.push({ done: wait(), end: () => postLink(script, 'settle', { agent, key, result: 'withdrawn' }) });
  }
  expect([taken, (await pending()).length]).toEqual([10, 10]);
  for (const { done, end } of waits) await Promise.all([end(), done]);
});

test('more of the longest questions than the heap could hold', async () => {
  const count = 2_500;
  const question = textOf(limits.questionChars, 'Go?');
  await scripts[0]('POST', '/agent/ask', { question, task: 'all', waitSeconds: 0 });
  await multiplyLast(count);
  const all = await pending();
  expect(all).toHaveLength(count);
  expect((await api('GET', `/api/approvals/${all[0].id}`)).body.approval.detail).toBe(question);
  expect((await deny(all[1])).body.approval.status).toBe('denied');
});
