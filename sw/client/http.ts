import { ClientError } from './errors.ts';
import { readErrorReply } from './replies.ts';
import { appUrl } from './scope.ts';

export interface RequestOptions {
  token?: string;
  body?: unknown;
  timeoutMs?: number;
  signal?: AbortSignal;
}

export const notTheRelay = (status?: number) =>
  new ClientError(
    'not_relay',
    `Something other than the relay answered${status ? ` (HTTP ${status})` : ''}. Check that it is running, and whether this network wants you to sign in.`,
  );

async function exchange(
  method: string,
  path: string,
  { token, body, timeoutMs = 15_000, signal }: RequestOptions,
) {
  // `AbortSignal.any` came to iOS a year after push did.
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), timeoutMs);
  signal?.addEventListener('abort', () => deadline.abort());
  try {
    signal?.throwIfAborted();
    const response = await fetch(new URL(path, appUrl), {
      method,
      headers: {
        ...(token && { authorization: `Bearer ${token}` }),
        ...(body !== undefined && { 'content-type': 'application/json' }),
      },
      body: JSON.stringify(body),
      signal: deadline.signal,
    });
    return { response, text: await response.text() };
  } catch {
    throw new ClientError(
      'unreachable',
      'Cannot reach the relay. Check your connection and that it is running.',
    );
  } finally {
    clearTimeout(timer);
  }
}

/** The relay's JSON reply, or undefined for a 204. Only an error in the relay's own format keeps its code. */
export async function request(method: string, path: string, options: RequestOptions = {}): Promise<unknown> {
  const { response, text } = await exchange(method, path, options);
  if (response.status === 204) return undefined;
  let reply: unknown;
  try {
    reply = JSON.parse(text);
  } catch {
    throw notTheRelay(response.status);
  }
  if (response.ok) return reply;
  const refusal = readErrorReply(reply)?.error;
  throw refusal ? new ClientError(refusal.code, refusal.message, reply) : notTheRelay(response.status);
}
