import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { Gate } from './gate.ts';
import { nextCall, parseScript, TOKENS_PER_STEP, type ToolCall } from './script.ts';
import type { Json } from './wire.ts';

type Move = { call: ToolCall } | { answer: string } | 'fail';

const STEERING = /^\[owner interrupt([^\]]*)\] (.*)/s;
const IDLE_TOOL = 'read_file';
const USAGE = {
  prompt_tokens: TOKENS_PER_STEP.prompt,
  completion_tokens: TOKENS_PER_STEP.completion,
  prompt_tokens_details: { cached_tokens: TOKENS_PER_STEP.cached },
};

/** An OpenAI-compatible chat endpoint on loopback that follows script.ts. */
export async function startScriptedModel() {
  const gate = new Gate();
  const steered: string[] = [];
  const lastMoves = new Map<string, Move>();
  const times = new Map<string, number>();
  let wakeNext = false;
  let idleCalls = 0;

  async function nextMove(messages: Json[]): Promise<Move> {
    const { key, script, fresh, ran, newSteering } = readTurn(messages);
    steered.push(...newSteering);
    // A resume after an allow sends the very request that began the turn, so only memory tells
    // that its wait is over. The same prompt in a second session, before the first has run its
    // tool, therefore does not wait.
    const last = lastMoves.get(key);
    const waited = last !== undefined && (!fresh || (last !== 'fail' && 'call' in last));
    if (script.waits && !waited) {
      const woken = wakeNext || (await gate.wait({})) === 'cancelled';
      wakeNext = false;
      if (woken) return { call: { tool: IDLE_TOOL, input: { path: `idle-${++idleCalls}` } } };
    }
    if (script.quirk === 'ramble')
      return { call: { tool: IDLE_TOOL, input: { path: `idle-${++idleCalls}` } } };
    times.set(key, (times.get(key) ?? 0) + 1);
    const call = nextCall(script, times.get(key) ?? 1, ran);
    const move = script.fails ? 'fail' : call ? { call } : { answer: script.answer };
    lastMoves.set(key, move);
    return move;
  }

  const server = createServer(async (request, response) => {
    const body: Json = await json(request).catch(() => undefined);
    if (body?.messages) respond(response, await nextMove(body.messages), body.stream === true);
    else response.writeHead(404).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    steered,
    release: () => gate.releaseAll(),
    waiting: () => gate.size,
    /**
     * tole notices a cancel only between model calls. This ends every held call with a harmless
     * read: a cancelled turn then stops, and the others come back and wait again.
     */
    wake() {
      wakeNext = gate.size === 0;
      gate.openAll('cancelled');
    },
    /** Lets go of calls whose tole has died. */
    reset() {
      gate.openAll('cancelled');
      wakeNext = false;
      lastMoves.clear();
    },
    async stop() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}

function readTurn(messages: Json[]) {
  const steeringIn = (message: Json) => (message.role === 'user' ? STEERING.exec(message.content) : null);
  const isPrompt = (message: Json) =>
    message.role === 'user' && !steeringIn(message) && !message.content.startsWith('[tole]');
  const start = messages.findLastIndex(isPrompt);
  const since = messages.slice(start + 1);
  const urgent = since.map(steeringIn).findLast((steering) => steering?.[1]?.includes('urgent'));
  const unanswered = messages.slice(messages.findLastIndex((message) => message.role !== 'user') + 1);
  return {
    key: `${start} ${messages[start].content}`,
    script: parseScript(urgent?.[2] ?? messages[start].content),
    fresh: since.length === 0,
    ran: since.filter((message) => message.tool_calls?.some((c: Json) => c.function.name !== IDLE_TOOL))
      .length,
    newSteering: unanswered.flatMap((message) => steeringIn(message)?.[2] ?? []),
  };
}

function respond(response: ServerResponse, move: Move, streams: boolean) {
  if (move === 'fail') {
    // A 429 or a 5xx would be retried.
    return response.writeHead(400).end(JSON.stringify({ error: { message: 'told to fail' } }));
  }
  const message = {
    role: 'assistant',
    ...('call' in move ? asToolCalls(move.call) : { content: move.answer }),
  };
  const choice = { index: 0, finish_reason: 'call' in move ? 'tool_calls' : 'stop' };
  const body = JSON.stringify({
    choices: [{ ...choice, [streams ? 'delta' : 'message']: message }],
    usage: USAGE,
  });
  response.writeHead(200, { 'Content-Type': streams ? 'text/event-stream' : 'application/json' });
  return response.end(streams ? `data: ${body}\n\ndata: [DONE]\n\n` : body);
}

const asToolCalls = ({ tool, input }: ToolCall) => ({
  tool_calls: [
    { index: 0, id: 'call_1', type: 'function', function: { name: tool, arguments: JSON.stringify(input) } },
  ],
});
