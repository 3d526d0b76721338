import { createApp } from '../../server-push-relay/http/app.ts';

export const TERMINAL_TOKEN = 'terminal-token';

/** Calls a relay's routes with no connection between, so that the order of events follows from the seed alone. */
export function directClient(relay) {
  const app = createApp(relay, { terminalToken: TERMINAL_TOKEN });
  /** A string is sent as it is, and any other body as JSON. */
  return async (token: string | undefined, method: string, path: string, body?: unknown) => {
    const headers = token ? { authorization: `Bearer ${token}` } : {};
    const sent = typeof body === 'string' ? body : JSON.stringify(body);
    const response = await app.fetch(
      new Request(`http://relay.test${path}`, { method, headers, body: sent }),
    );
    const text = await response.text();
    return { status: response.status, body: text ? JSON.parse(text) : null };
  };
}
