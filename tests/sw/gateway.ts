import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { afterTest } from '../support/cleanup.ts';

type Handler = (forward: () => Promise<Response>, path: string) => Response | Promise<Response>;

const HOP_HEADERS = ['content-encoding', 'content-length', 'transfer-encoding', 'connection', 'etag'];

/** One origin in front of relays, each under its own path, where a test can answer or alter any request. */
export async function startGateway(relayByPath: Record<string, string>) {
  const rules = new Set<{ match: RegExp; handler: Handler }>();
  const requests: { line: string; open: boolean; body?: string }[] = [];

  const server = createServer(async (request, response) => {
    const { method, url } = request;
    const record = { line: `${method} ${url}`, open: true };
    const closed = new AbortController();
    requests.push(record);
    response.on('close', () => {
      record.open = false;
      closed.abort();
    });
    try {
      const body = await buffer(request);
      record.body = body.toString();
      const [path, relay] = Object.entries(relayByPath).find(([path]) => url.startsWith(`${path}/`));
      const headers = Object.entries(request.headers).filter(([name]) =>
        /^(authorization|x-nod-token|content-type)$/.test(name),
      );
      const forward = () =>
        fetch(relay + url.slice(path.length), {
          method,
          headers,
          body: body.length ? body : null,
          signal: closed.signal,
        });
      const rule = [...rules].findLast(({ match }) => match.test(record.line));
      const reply = await (rule ? rule.handler(forward, url) : forward());
      const content = Buffer.from(await reply.arrayBuffer());
      response.writeHead(
        reply.status,
        [...reply.headers].filter(([name]) => !HOP_HEADERS.includes(name)).flat(),
      );
      response.end(content);
    } catch {
      response.destroy();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterTest(() => server.close().closeAllConnections());

  /** Handles matching requests, written as `METHOD /path`, until the returned function is called. */
  function intercept(match: RegExp, handler: Handler) {
    const rule = { match, handler };
    rules.add(rule);
    return () => void rules.delete(rule);
  }

  return {
    origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    intercept,
    seen: (match: RegExp) => requests.filter(({ line }) => match.test(line)),

    /** Makes the API unreachable, open polls included. */
    cut() {
      const restore = intercept(/\/api\//, () => Promise.reject());
      server.closeAllConnections();
      return restore;
    },

    /** Alters each state on its way to the app. */
    editState: (edit: (state) => object) =>
      intercept(/api\/state/, async (forward) => {
        const reply = await forward();
        return reply.status === 200 ? Response.json(edit(await reply.json())) : reply;
      }),

    /** Lets matching requests reach the relay, and keeps the replies until the returned function is called. */
    holdReplies(match: RegExp) {
      const gate = new AbortController();
      const released = once(gate.signal, 'abort');
      const stop = intercept(match, async (forward) => (await Promise.all([forward(), released]))[0]);
      return () => {
        stop();
        gate.abort();
      };
    },
  };
}
