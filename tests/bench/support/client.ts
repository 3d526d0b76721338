import { Agent, type IncomingMessage, request } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { setTimeout as pause } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';

const PATIENCE_MS = 30_000;
const agent = new Agent({ keepAlive: true });

/** Lighter than `fetch`, whose own cost would be much of a round trip on loopback. Any refusal throws. */
export const client =
  (url: string, token?: string) => async (method: string, path: string, body?: unknown) => {
    const headers = { 'Accept-Encoding': 'gzip', ...(token && { Authorization: `Bearer ${token}` }) };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(url + path, { method, headers, agent }, resolve)
        .on('error', reject)
        .end(JSON.stringify(body));
    });
    const sent = await buffer(response);
    const text = String(response.headers['content-encoding'] ? gunzipSync(sent) : sent);
    if (response.statusCode >= 300) throw new Error(`${method} ${path} got ${response.statusCode}: ${text}`);
    return { status: response.statusCode, bytes: sent.length, body: text && JSON.parse(text) };
  };

export type Client = ReturnType<typeof client>;

export async function until<Value>(look: () => Value | Promise<Value>, everyMs = 5) {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await pause(everyMs)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`This never came true: ${look}`);
}
