import { IncomingMessage, ServerResponse } from 'node:http';
import { Socket } from 'node:net';
import { createApp } from '../../server-push-relay/http/app.ts';

export const TERMINAL_TOKEN = 'terminal-token';

/** Calls a relay's routes with no connection between, so that the order of events follows from the seed alone. */
export function directClient(relay) {
  const app = createApp(relay, { terminalToken: TERMINAL_TOKEN });
  /** A string is sent as it is, and any other body as JSON. */
  return async (token: string | undefined, method: string, path: string, body?: unknown) => {
    const incoming = new IncomingMessage(new Socket());
    incoming.headers = token ? { authorization: `Bearer ${token}` } : {};
    incoming.complete = true;
    if (body !== undefined) incoming.push(typeof body === 'string' ? body : JSON.stringify(body));
    incoming.push(null);
    const request = new Request(`http://relay.test${path}`, { method, headers: incoming.headers });
    const response = await app.fetch(request, { incoming, outgoing: new ServerResponse(incoming) });
    const text = await response.text();
    return { status: response.status, body: text ? JSON.parse(text) : null };
  };
}
