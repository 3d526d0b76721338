// The heaviest requests that the limits allow. Each is made ready first, so that the timed part only sends bytes.

import { execFileSync } from 'node:child_process';
import { randomBytes, randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { finished } from 'node:stream/promises';
import { limits } from '#protocol/limits.ts';
import { LINK_VERSION, MOST_EVENTS } from '#protocol/link.ts';
import { readRelayFile } from '../../../server-push-relay/system/relay-file.ts';
import { tempDir } from '../../support/temp.ts';
import { client, until } from './client.ts';
import { lineOf, startPuppet } from './puppet.ts';
import { type BenchRelay, stateOf } from './relay.ts';

const MIB = 1024 * 1024;

/** Never the same twice, and with names that the secret patterns have to look at. */
function source(chars: number) {
  const salt = randomBytes(4).toString('hex');
  let text = '';
  for (let n = 0; text.length < chars; n++)
    text += `export const cacheKey${n} = await fetchAccountToken${n % 97}(settings, 'part-${salt}');\n`;
  return text.slice(0, chars);
}

/** Gives what sends it. The reply is dropped unread, since reading it here would delay the taps that are timed here. */
function ready(url: string, token: string, path: string, body?: object) {
  const bytes = body && Buffer.from(JSON.stringify(body));
  const headers = { 'Accept-Encoding': 'gzip', Authorization: `Bearer ${token}` };
  return () =>
    new Promise((resolve, reject) => {
      request(url + path, { method: bytes ? 'POST' : 'GET', headers }, (reply) =>
        reply.statusCode < 300
          ? resolve(finished(reply.resume()))
          : reply.toArray().then((text) => reject(new Error(`${path} got ${reply.statusCode}: ${text}`))),
      )
        .on('error', reject)
        .end(bytes);
    });
}

export async function heavyRequests(relay: BenchRelay) {
  const { token } = await relay.pair({ name: 'Heavy' });
  const api = client(relay.url, token);
  const asDevice = (path: string, body?: object) => ready(relay.url, token, path, body);
  const asAgent = (path: string, body: object, agent = readRelayFile(relay.dataDir).token) =>
    ready(relay.url, agent, path, body);
  const newAgent = async () =>
    (await relay.withAllow('POST', '/api/agents', { name: randomUUID() })).token as string;
  let last: { agent: { id: string }; token: string } | undefined;
  /** Ends what the one before it asks, which would otherwise fill the relay's room. */
  async function nextAgent() {
    if (last) await api('DELETE', `/api/agents/${last.agent.id}`);
    last = await relay.withAllow('POST', '/api/agents', { name: randomUUID() });
    return last.token;
  }
  const asTerminal = (route: string, body: object, agent?: string) =>
    asAgent(
      `/agent/terminal/${route}`,
      { version: LINK_VERSION, session: { agent: 'claude', id: 'heavy' }, ...body },
      agent,
    );
  const pathOf = ({ boxId, id }) => `/api/boxes/${boxId}/sessions/${id}`;

  /** It is over once the log has the call that follows it. */
  async function update(call: object) {
    const { session, write } = await startPuppet(relay, api);
    const line = (fields: object) =>
      lineOf('session/update', { update: { sessionUpdate: 'tool_call', status: 'in_progress', ...fields } });
    const bytes = Buffer.from(line({ toolCallId: 'a', ...call }) + line({ toolCallId: 'b', title: 'Last' }));
    const lastText = async () =>
      (await api('GET', `${pathOf(session)}/transcript?last=1`)).body.entries[0]?.text;
    return async () => {
      write(bytes);
      await until(async () => (await lastText()) === 'Last', 20);
    };
  }
  const edit = (oldText: string, newText: string) => ({
    kind: 'edit',
    content: [{ type: 'diff', path: 'big.ts', oldText, newText }],
  });
  const everyNth = (text: string, nth: number) =>
    text.replace(/cacheKey(\d+)/g, (name, n) => (n % nth ? name : `renamed${n}`));
  const entries = (count: number, chars: number) =>
    Array.from({ length: count }, () => ({
      at: Date.now(),
      event: { type: 'entry', entry: { id: randomUUID(), type: 'result', text: source(chars) } },
    }));
  const once = (prepare: () => Promise<() => Promise<unknown>>) => {
    let prepared: ReturnType<typeof prepare>;
    return () => (prepared ??= prepare());
  };

  return {
    'an ACP edit of 15 files of 240,000 lines': () => {
      const lines = (line: (n: number) => string) =>
        Array.from({ length: 240_000 }, (_, n) => line(n)).join('\n');
      const { content } = edit(
        lines(() => 'a'),
        lines((n) => (n % 1_300 ? 'a' : 'b')),
      );
      return update({ kind: 'edit', content: Array(15).fill(content[0]) });
    },
    'an ACP message of 23 MiB': () => update({ status: 'completed', rawOutput: source(23 * MIB) }),
    'an ACP answer of 8 MiB in one piece': () =>
      update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: source(8 * MIB) } }),
    async 'an ACP request to rewrite a 2 MiB file'() {
      const [folder, before] = [tempDir(), source(2 * MIB)];
      writeFileSync(join(folder, 'big.ts'), before);
      const { session, write } = await startPuppet(relay, api, folder);
      const toolCall = { toolCallId: 'a', ...edit(before, everyNth(before, 3)) };
      const options = [{ kind: 'allow_once', optionId: 'yes' }];
      const bytes = Buffer.from(lineOf('session/request_permission', { toolCall, options }, 1));
      let { rev } = await stateOf(api);
      return async () => {
        write(bytes);
        await until(async () => {
          const { body } = await api('GET', `/api/state?after=${rev}&delta=1`);
          rev = body.rev;
          return body.approvals.some(({ boxId }) => boxId === session.boxId);
        });
      };
    },
    'a question with a 1 MiB detail': async () =>
      asAgent(
        '/agent/ask',
        { question: 'Apply it?', detail: source(limits.detailBytes), waitSeconds: 0 },
        await nextAgent(),
      ),
    async 'a terminal’s prompt of 6 MiB'() {
      const detail = source(limits.promptDetailChars);
      const content = {
        title: 'Edit',
        subject: null,
        detail,
        preview: [],
        omitted: null,
        risks: [],
        tool: 'Edit',
      };
      return asTerminal('ask', { at: Date.now(), key: randomUUID(), content }, await nextAgent());
    },
    'a terminal’s report of 6 MiB': async () =>
      asTerminal('report', { events: entries(Math.min(100, MOST_EVENTS), limits.entryChars) }),
    async 'a prompt with four 2 MiB images'() {
      const { session } = await startPuppet(relay, api);
      const image = () => ({
        mimeType: 'image/png',
        data: randomBytes(limits.imageBytes).toString('base64'),
      });
      const images = Array.from({ length: limits.imagesPerPrompt }, image);
      return asDevice(`${pathOf(session)}/prompt`, { requestId: randomUUID(), text: 'Look', images });
    },
    async 'a reading of 1 MiB of changes'() {
      const folder = tempDir();
      execFileSync('git', ['init', '-q'], { cwd: folder });
      const { session } = await startPuppet(relay, api, folder);
      for (const name of ['a.ts', 'b.ts']) writeFileSync(join(folder, name), source(480_000));
      return asDevice(`${pathOf(session)}/changes`);
    },
    'a full page of a transcript': once(async () => {
      await asTerminal('report', { events: entries(MOST_EVENTS, 2_000) })();
      const session = (await stateOf(api)).sessions.find(({ id }) => id === 'heavy');
      return asDevice(`${pathOf(session)}/transcript?last=200`);
    }),
    'a History page of 1 MiB details': once(async () => {
      const agent = await newAgent();
      for (let n = 0; n < limits.historyPage; n++) {
        const [key, detail] = [`plan-${n}`, source(limits.detailBytes)];
        await asAgent('/agent/ask', { key, question: 'Apply the plan?', detail, waitSeconds: 0 }, agent)();
        await asAgent('/agent/withdraw', { key }, agent)();
      }
      return asDevice('/api/history?q=apply+plan');
    }),
    'the state with 4,000 questions': once(async () => {
      for (const agent of [await newAgent(), await newAgent(), await newAgent(), await newAgent()])
        for (let n = 0; n < limits.pendingQuestionsPerToken; n++)
          await asAgent('/agent/ask', { question: source(1_000), waitSeconds: 0 }, agent)();
      return asDevice('/api/state');
    }),
  };
}
