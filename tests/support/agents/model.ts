import { json } from 'node:stream/consumers';
import { loopbackServer } from '../loopback-server.ts';
import { Gate } from '../tole/gate.ts';
import { type Act, parseScript, type Script, WAIT } from './script.ts';
import { type Call, type Move, type Part, wires } from './wires.ts';

/** The calls, in order, with which one agent's tools do an act. */
export type Tools = (act: Act) => Call[];

/** A model on loopback that follows script.ts in whichever wire format it is called. It ends with the test. */
export async function startModel(tools: Tools) {
  const gate = new Gate();
  const requests: Part[][] = [];
  const calledAt: number[] = [];
  const names: string[] = [];
  const taught = new Map<string, Script & { calls?: Call[] }>();

  async function* spoken(answer: string[], hungUp: Promise<unknown>) {
    for (const chunk of answer) {
      if (chunk !== WAIT) {
        yield chunk;
        continue;
      }
      void hungUp.then(() => gate.open(hungUp, 'cancelled'));
      await gate.wait(hungUp);
    }
  }

  const scriptFor = (prompt: string): ReturnType<typeof taught.get> =>
    taught.get(prompt.trim().split('\n').at(-1)) ?? parseScript(prompt);

  function nextMove(parts: Part[], hungUp: Promise<unknown>): Move {
    requests.push(parts);
    calledAt.push(performance.now());
    const scripts = parts.map((part) => (part.is === 'user' ? scriptFor(part.text) : undefined));
    const start = scripts.findLastIndex(Boolean);
    const { act, calls = act && tools(act), answer = ['Noted.'] } = scripts[start] ?? {};
    const callsMade = parts.slice(start + 1).filter((part) => part.is === 'call').length;
    const call = calls?.[callsMade];
    return call ? { call, chunks: [] } : { chunks: spoken(answer, hungUp) };
  }

  const server = await loopbackServer(async (request, response) => {
    const { pathname } = new URL(request.url, 'http://model');
    const body = await json(request).catch(() => undefined);
    if (/count_?tokens/i.test(pathname)) return response.end('{"input_tokens":1,"totalTokens":1}');
    const wire = body && wires.find(({ path }) => path.test(pathname));
    if (!wire) return response.writeHead(404).end();
    const hungUp = new Promise((resolve) => response.on('close', resolve));
    names.push(body.model ?? pathname);
    const move = isAside(body) ? { chunks: ['Scripted'] } : nextMove(wire.read(body), hungUp);
    response.writeHead(200, { 'Content-Type': 'text/event-stream' });
    for await (const event of wire.reply(move)) {
      const data = typeof event === 'string' ? event : JSON.stringify(event);
      response.write(`${event.type ? `event: ${event.type}\n` : ''}data: ${data}\n\n`);
    }
    response.end();
  });

  return {
    url: server.url,
    /** The conversation as the model got it, once for each time that it was called. */
    requests,
    calledAt,
    /** Which model each call asked for. Gemini CLI says that in its path. */
    names,
    /** All that the person and the tools had said by the latest call. */
    told: () =>
      (requests.at(-1) ?? []).flatMap((part) => (part.is !== 'assistant' && part.text) || []).join('\n'),
    /** For work that is too long for the prompt language. */
    teach: (prompt: string, calls: Call[], answer: string) =>
      void taught.set(prompt, { calls, answer: [answer] }),
    waiting: () => gate.size,
    release: () => gate.releaseAll(),
  };
}

/** A request of the agent's own, such as for a title. Codex's offers tools, but wants JSON back. */
const isAside = (body) => !body.tools?.length || body.text?.format !== undefined;

export type Model = Awaited<ReturnType<typeof startModel>>;
