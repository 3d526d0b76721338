import { type ErrorCode, type ErrorReply, messageOf, NodError } from '../protocol/errors.ts';
import { jsonOf, type Reply, send } from '../system/network.ts';
import { PROOF_HEADER, readLink } from './terminal-link.ts';

type CallOptions = { signal?: AbortSignal; timeoutMs?: number };

/** Throws `unavailable` when the relay itself did not answer. */
export type CallRelay = <Result>(
  method: string,
  path: string,
  body?: object,
  options?: CallOptions,
) => Promise<Result>;

function exchange(url: string, token: string, method: string, body?: object, options?: CallOptions) {
  const headers = { Authorization: `Bearer ${token}`, 'Content-Type': 'application/json' };
  return send({ method, url, headers, body: body && JSON.stringify(body), timeoutMs: 30_000, ...options });
}

function resultOf<Result>(reply: Reply, notTheRelay: NodError): Result {
  const json = jsonOf(reply) as Partial<ErrorReply> | undefined;
  if (reply.status === 204 || (reply.status < 300 && json)) return json as Result;
  throw json?.error?.code ? new NodError(json.error.code as ErrorCode, json.error.message) : notTheRelay;
}

/** Reads the link afresh at each call, so that a command outlives a restart of the relay. */
export const localRelay =
  (dataDir: string): CallRelay =>
  async (method, path, body, options) => {
    const noRelay = new NodError(
      'unavailable',
      `No relay is running on ${dataDir}. Start one with "nod serve", or pass its --data.`,
    );
    const link = readLink(dataDir);
    const reply =
      link && (await exchange(link.url + path, link.token, method, body, options).catch(() => undefined));
    if (!reply || reply.headers[PROOF_HEADER] !== link.proof) throw noRelay;
    return resultOf(reply, noRelay);
  };

export const remoteRelay =
  (url: string, token: string): CallRelay =>
  async (method, path, body, options) => {
    const reply = await exchange(url + path, token, method, body, options).catch((error) => {
      throw new NodError('unavailable', `Cannot reach the relay at ${url}: ${messageOf(error)}`);
    });
    return resultOf(
      reply,
      new NodError('unavailable', `Something other than a relay answered at ${url} (HTTP ${reply.status}).`),
    );
  };
