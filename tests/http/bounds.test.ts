import { describe, expect, test } from 'vitest';
import * as z from 'zod/mini';
import { Box } from '../../server-push-relay/boxes/box.ts';
import { allRoutes } from '../../server-push-relay/http/routes/index.ts';
import { limits } from '../../server-push-relay/protocol/limits.ts';
import { startAgent } from '../desk/agent-rig.ts';
import { startRig } from '../support/rig.ts';
import { postLink } from '../support/terminal-link.ts';

const KB = 1024;
const long = (chars = 1024 * KB) => 'x'.repeat(chars);
const plain = {
  title: 'Run',
  subject: 'ls',
  detail: 'ls',
  preview: [],
  omitted: null,
  risks: [],
  tool: null,
};

/** A pattern that is tied to both ends, and repeats nothing without a limit. */
const isShortPattern = (pattern = '') => /^\^.*\$$/.test(pattern) && !/[*+]|,\}/.test(pattern);

/** The paths in a JSON schema where a caller can send a text, list or object of any size. */
function unboundedIn(schema, path: string): string[] {
  const choices = schema.anyOf ?? schema.oneOf ?? schema.allOf;
  if (choices) return choices.flatMap((choice) => unboundedIn(choice, path));
  if (schema.enum || 'const' in schema) return [];
  const types = [schema.type].flat();
  if (types.includes('string')) return 'maxLength' in schema || isShortPattern(schema.pattern) ? [] : [path];
  if (types.includes('array'))
    return [...('maxItems' in schema ? [] : [path]), ...unboundedIn(schema.items, `${path}[]`)];
  if (!types.includes('object')) return schema.type ? [] : [path];
  const fields = Object.entries(schema.properties ?? {}).flatMap(([name, field]) =>
    unboundedIn(field, `${path}.${name}`),
  );
  const others = schema.additionalProperties;
  if (!others) return fields;
  if (!('maxProperties' in schema)) return [`${path}.*`, ...fields];
  return [...[schema.propertyNames, others].flatMap((part) => unboundedIn(part, `${path}.*`)), ...fields];
}

const unbounded = (schema, name = '') => unboundedIn(z.toJSONSchema(schema, { io: 'input' }), name);

test('the walk finds each kind of field that has no bound', () => {
  const schema = z.object({
    text: z.nullable(z.string()),
    list: z.optional(z.array(z.object({ word: z.string().check(z.regex(/^\w+$/)) }))),
    map: z.record(z.string(), z.number()),
    any: z.unknown(),
    short: z.string().check(z.maxLength(5)),
  });
  expect(unbounded(schema)).toEqual(['.text', '.list', '.list[].word', '.map.*', '.any']);
});

test('every field of every route has a bound', async () => {
  const { relay } = await startRig();
  const routes = allRoutes(relay);
  // What WebAuthn's verifier reads and Nod never keeps, and a yes or no in a query.
  const isNeverKept = (field: string) =>
    /\.(passkey|credential)(\.response)?\.\*$|^\/api\/(state|history.*)\.(delta|pending|events)$/.test(field);
  const found = routes.flatMap(({ path, body, query }) =>
    [body, query].flatMap((schema) => (schema ? unbounded(schema, path) : [])),
  );
  // A call's arguments are any JSON, so their bound is that of their request.
  expect(found.filter((field) => !isNeverKept(field))).toEqual(['/agent/spend.args']);
  expect(routes.find(({ path }) => path === '/agent/spend').bodyBytes).toBeUndefined();
});

test("a terminal's title is taken at its limit, and refused past it", async () => {
  const rig = await startRig();
  const ask = (title: string) =>
    postLink(rig.terminal, 'ask', {
      ...{ session: { agent: 'claude', id: 's' }, at: 0, key: `${title.length}` },
      content: { ...plain, title },
    });
  for (const chars of [limits.inlineFieldChars + 1, 6_000_000])
    await expect(ask(long(chars))).rejects.toThrow(/title.*4,?096/);
  expect(await ask(long(limits.inlineFieldChars))).toMatchObject({ pending: true });
  expect(rig.state().approvals).toMatchObject([{ detailTruncated: false }]);
});

test('a token can have only so many tasks running', async () => {
  const { rig, agent, spend } = await startAgent();
  await spend(1);
  const { store } = rig.relay;
  const task = store.get('SELECT * FROM desk_tasks WHERE askerId = ?', agent.id);
  store.transaction(() => {
    for (let n = 2; n < limits.runningTasksPerToken; n++)
      store.put('desk_tasks', 'id', { ...task, id: `${n}`, name: `${n}`, nameKey: `${n}` });
  });
  expect(await spend(1, { task: 'last' })).toMatchObject({ granted: true });
  expect(await spend(1, { task: 'one more' })).toMatchObject({ code: 'limit' });
  expect(await spend(1)).toMatchObject({ granted: true });
});

describe('whatever a box reports', () => {
  /** It passes on what it is given, as no real box would. */
  class CarelessBox extends Box {
    kind = 'tole';
    url = null;
    postLingersMs = 0;
    start = () => this.setHealth('paused', long());
    stop() {}
    look = async () => undefined;
    explainGone = () => ({ status: 'withdrawn' });
  }

  async function scene() {
    const rig = await startRig({ tole: undefined, toleToken: undefined });
    const box = new CarelessBox({ id: 'tole', name: 'Careless' }, rig.world);
    rig.relay.boxes.add(box);
    const readAt = rig.clock.now();
    const blank = { sessionId: null, content: plain, createdAt: readAt, expiresAt: null, outcome: null };
    const ask = (asks) =>
      box.emit('asks', { asks: asks.map((ask, n) => ({ remoteId: `${n}`, ...blank, ...ask })), readAt });
    const list = (sessions) => box.emit('sessions', { sessions, readAt, partial: true });
    const phone = rig.pair();
    const stateBytes = async () => {
      const { status, body } = await phone.api('GET', '/api/state');
      expect(status).toBe(200);
      return JSON.stringify(body).length;
    };
    return { rig, box, ask, list, phone, stateBytes };
  }

  const question = (text: string, options) => ({ id: 'q', text, options, multiple: false, freeText: false });
  const options = (count: number, chars: number) =>
    Array.from({ length: count }, (_, n) => ({ id: `o${n}`, label: long(chars) }));

  test('no field makes the state large, also once it is read back from the database', async () => {
    const { rig, box, ask, list, phone, stateBytes } = await scene();
    const contents = [
      ...['title', 'subject', 'detail', 'omitted', 'tool', 'link', 'addedLater'].map((field) => ({
        [field]: long(),
      })),
      { preview: Array(300_000).fill('+') },
      { risks: Array(100_000).fill('unknown') },
      { spend: { cents: 1, payee: long(), purpose: long(), why: [] } },
      { asker: { name: long(), host: long(), folder: long() } },
      { questions: [question(long(), [])] },
      { questions: [question('Which?', options(50_000, 1))] },
      { questions: Array(20_000).fill(question('Which?', [])) },
    ];
    ask([
      ...contents.map((fields) => ({ content: { ...plain, ...fields } })),
      ...['remoteId', 'sessionId', 'reason'].map((field) => ({ [field]: long() })),
      { content: { ...plain, omitted: 'Cut.' }, advice: long() },
      { outcome: { status: 'denied', by: long(), reason: long() } },
    ]);
    const mode = { current: long(), available: options(1_000, 1) };
    list([
      {
        id: 's',
        busy: false,
        title: long(),
        folder: long(),
        latest: long(),
        agent: long(),
        host: long(),
        mode,
      },
      { id: long(), busy: false },
    ]);
    box.emit('turn', { sessionId: 's', began: { kind: 'prompt', text: long(), by: null } });
    box.emit('turn', { sessionId: 's', end: { status: 'answered', answer: long(), note: long() } });

    expect(await stateBytes()).toBeLessThan(150 * KB);
    const { body: detail } = await phone.api('GET', '/api/boxes/tole/sessions/s');
    expect(detail.turns[0].answer).toHaveLength(limits.entryChars);
    expect(rig.state().approvals).toHaveLength(contents.length + 5);
    const [titled] = rig.state().approvals;
    expect(titled.detailTruncated).toBe(true);
    expect((await phone.api('GET', `/api/approvals/${titled.id}`)).body.approval.title).toHaveLength(
      1024 * KB,
    );

    rig.relay.store.run("UPDATE sessions SET record = json_set(record, '$.title', ?) WHERE id = 's'", long());
    await rig.restart();
    expect(await stateBytes()).toBeLessThan(150 * KB);
    expect(JSON.stringify((await phone.api('GET', '/api/history')).body).length).toBeLessThan(150 * KB);
  });

  test('long options share the room of long texts, and short ones always travel', async () => {
    const { rig, ask, stateBytes } = await scene();
    const choice = (count: number, chars: number) => ({
      content: { ...plain, questions: [question('Which?', options(count, chars))] },
    });
    ask([...Array(100).fill(choice(50, 1_000)), choice(3, 10)]);
    const { approvals } = rig.state();
    const shown = ({ detailTruncated, questions }) => [detailTruncated, questions[0].options.length];
    expect([approvals[0], approvals[99], approvals[100]].map(shown)).toEqual([
      [false, 50],
      [true, 0],
      [false, 3],
    ]);
    expect(await stateBytes()).toBeLessThan(400 * KB);
  });

  test('the state has only so many of its sessions and requests', async () => {
    const { rig, ask, list } = await scene();
    list(Array.from({ length: limits.sessionsInStatePerBox + 1 }, (_, n) => ({ id: `${n}`, busy: false })));
    ask(Array(limits.openApprovalsPerBox + 1).fill({}));
    const { sessions, approvals } = rig.state();
    expect([sessions.length, sessions[0].id]).toEqual([limits.sessionsInStatePerBox, '1']);
    expect(approvals).toHaveLength(limits.openApprovalsPerBox);
  }, 60_000);
});
