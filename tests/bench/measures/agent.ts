import { once } from 'node:events';
import { realpathSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { tempDir } from '../../support/temp.ts';
import { openInbox } from '../support/browser.ts';
import { megabytes, type Row } from '../support/figures.ts';
import { type BenchRelay, decide, nextPending, residentBytes, startBenchRelay } from '../support/relay.ts';
import { compared, inTurns } from '../support/turns.ts';

const LONG_TURN = { chunks: 10_000, chars: 1_000 };

/** A session in the middle of a turn, whose agent sends the relay whatever it is given. */
async function startPuppet(relay: BenchRelay, api) {
  const server = createServer({ noDelay: true });
  const socketFile = join(tempDir(), 'strings');
  const connected = once(server.listen(socketFile), 'connection');
  const command = [process.execPath, join(import.meta.dirname, '../support/puppet-agent.js'), socketFile];
  const workspace = realpathSync(tempDir());
  const { box } = await relay.withAllow('POST', '/api/boxes', { kind: 'acp', command, workspace });
  const start = { requestId: 'bench-session', goal: 'Go' };
  const { session } = (await api('POST', `/api/boxes/${box.id}/sessions`, start)).body;
  const [strings] = await connected;
  let requests = 0;
  const send = (method, params, id?) =>
    strings.write(
      `${JSON.stringify({ jsonrpc: '2.0', id, method, params: { sessionId: 'one', ...params } })}\n`,
    );
  return {
    session,
    drained: () => once(strings, 'drain'),
    say: (text) =>
      send('session/update', {
        update: { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } },
      }),
    ask(command) {
      const toolCall = { toolCallId: command, kind: 'execute', rawInput: { command } };
      send(
        'session/request_permission',
        { toolCall, options: [{ kind: 'allow_once', optionId: 'yes' }] },
        ++requests,
      );
    },
  };
}

async function toPush() {
  const relay = await startBenchRelay();
  const { api, arrivalOf } = await relay.addDevice();
  const agent = await startPuppet(relay, api);
  const timer = (ask) => async (text: string) => {
    const start = performance.now();
    const asking = ask(text);
    const arrivedAt = await arrivalOf(text);
    await decide(api, await nextPending(api));
    await asking;
    return arrivedAt - start;
  };
  const [acp, desk] = await inTurns(
    200,
    timer(agent.ask),
    timer((question) => relay.terminal('POST', '/agent/ask', { question })),
  );
  return compared('ACP request → push service', acp, 'desk ask → push service', desk, 1.5);
}

/** Runs in the page. */
function watchFor(text: string) {
  globalThis.seenAt = new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      if (!document.body.textContent.includes(text)) return;
      observer.disconnect();
      resolve(performance.timeOrigin + performance.now());
    });
    observer.observe(document.body, { subtree: true, childList: true, characterData: true });
  });
}

async function toScreen() {
  const relay = await startBenchRelay();
  const { api } = await relay.addDevice({ subscribed: false });
  const agent = await startPuppet(relay, api);
  await relay.ask('First?');
  const [inbox, reader] = [await openInbox(relay), await openInbox(relay)];
  await decide(api, await nextPending(api));
  await reader.page.goto(`${relay.url}/#/sessions/${agent.session.boxId}/${agent.session.id}`);
  await reader.page.getByRole('region', { name: 'Transcript' }).waitFor();

  async function time(page, text: string, cause: () => unknown) {
    await page.evaluate(watchFor, text);
    const start = performance.timeOrigin + performance.now();
    await cause();
    return (await page.evaluate('seenAt')) - start;
  }
  async function card(text: string) {
    const took = await time(inbox.page, text, () => relay.ask(text));
    await decide(api, await nextPending(api));
    // Answered cards stay a while, and only the first thirty are drawn.
    await inbox.page.reload();
    await inbox.page.getByText('All clear').waitFor();
    await pause(200);
    return took;
  }
  const [words, cards] = await inTurns(
    60,
    (text) => time(reader.page, text, () => agent.say(` ${text}`)),
    card,
  );
  await Promise.all([inbox.context.close(), reader.context.close()]);
  return compared('Streamed word → screen', words, 'new card → screen', cards, 2);
}

async function longTurn(): Promise<Row> {
  const relay = await startBenchRelay();
  const { api } = await relay.addDevice({ subscribed: false });
  const agent = await startPuppet(relay, api);
  const peaks = [];
  for (let part = 0; part < 5; part++) {
    let peak = 0;
    for (let chunk = 0; chunk < LONG_TURN.chunks; chunk++) {
      if (!agent.say(`${'x'.repeat(LONG_TURN.chars - 1)}\n`)) await agent.drained();
      if (chunk % 500 === 0) peak = Math.max(peak, residentBytes(relay.pid));
    }
    agent.ask(`part ${part}`);
    await decide(api, await nextPending(api));
    peaks.push(peak);
  }
  return {
    measure: 'Peak memory in one turn, at each 10 MB of answer',
    value: peaks.map(megabytes).join(', '),
    target: 'the last within 10% of the second',
    holds: peaks[4] <= 1.1 * peaks[1],
  };
}

export const measure = async (): Promise<Row[]> => [
  ...(await toPush()),
  ...(await toScreen()),
  await longTurn(),
];
