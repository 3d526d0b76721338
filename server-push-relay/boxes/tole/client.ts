import { setMaxListeners } from 'node:events';
import { readFileSync } from 'node:fs';
import * as z from 'zod/mini';
import { messageOf, NodError } from '../../protocol/errors.ts';
import { clip } from '../../protocol/text.ts';
import { jsonOf, NetworkError } from '../../system/network.ts';
import type { World } from '../../system/world.ts';

export const DEFAULT_TOLE_URL = 'http://127.0.0.1:7801';

export interface ToleAddress {
  url: string;
  token?: string;
  tokenFile?: string;
}

export interface ToleReply {
  status: number;
  body: unknown;
  /** The box's own words for a refusal. */
  error: string;
}

const READ_TIMEOUT_MS = 5_000;
// Ten failed logins in a minute lock out everything on this address, the owner's own CLI too.
const SAME_TOKEN_RETRY_MS = 60_000;
const MOST_FAILED_LOGINS = 4;

const ErrorBody = z.object({ error: z.string() });

export class TokenRefused extends NetworkError {
  constructor() {
    super('unsent', 'tole refused the token');
  }
}

function readToken({ token = '', tokenFile }: ToleAddress): string {
  const where = tokenFile ? `The token file ${tokenFile}` : 'The tole token';
  let text: string;
  try {
    text = (tokenFile ? readFileSync(tokenFile, 'utf8') : token).trim();
  } catch (error) {
    throw new NodError('invalid', `Cannot read the token file ${tokenFile}: ${messageOf(error)}`);
  }
  if (!text) throw new NodError('invalid', `${where} is empty.`);
  if (/[^ -~]/.test(text)) throw new NodError('invalid', `${where} must be one line of plain ASCII text.`);
  return text;
}

/** Calls to one tole. It holds back after a refused token, so that the relay never causes a lock-out. */
export class ToleClient {
  readonly #address: ToleAddress;
  readonly #world: World;
  readonly #closing = new AbortController();
  #token: string;
  #failedLogins: { token: string; at: number }[] = [];

  constructor(address: ToleAddress, world: World) {
    this.#address = address;
    this.#world = world;
    this.#token = readToken(address);
    // Every open call listens for it.
    setMaxListeners(0, this.signal);
  }

  /** Throws a NetworkError when there is no reply to read. */
  async call(method: string, path: string, body?: object, timeoutMs = READ_TIMEOUT_MS): Promise<ToleReply> {
    const token = this.#usableToken();
    const reply = await this.#world.send({
      method,
      url: this.#address.url + path,
      // Early builds match the header's name case-sensitively.
      headers: { Authorization: `Bearer ${token}`, 'Content-Type': 'application/json' },
      body: body && JSON.stringify(body),
      timeoutMs,
      signal: this.signal,
    });
    if (reply.status === 401) {
      this.#failedLogins.push({ token, at: this.#world.clock.now() });
      throw new TokenRefused();
    }
    const json = jsonOf(reply);
    const error = clip(ErrorBody.safeParse(json).data?.error ?? `HTTP ${reply.status}`, 500);
    return { status: reply.status, body: json, error };
  }

  async read<Shape>(path: string, schema: z.ZodMiniType<Shape>): Promise<Shape> {
    const reply = await this.call('GET', path);
    if (reply.status !== 200) throw new Error(`it answered "${reply.error}"`);
    const parsed = schema.safeParse(reply.body);
    if (!parsed.success) throw new Error(`its answer to ${path} is not one that tole gives`);
    return parsed.data;
  }

  get signal() {
    return this.#closing.signal;
  }

  close() {
    this.#closing.abort();
  }

  #usableToken(): string {
    const since = this.#world.clock.now() - SAME_TOKEN_RETRY_MS;
    if (this.#failedLogins.length === 0) return this.#token;
    try {
      this.#token = readToken(this.#address);
    } catch {
      // A file in the middle of being rotated: the old token stands until the next look.
    }
    this.#failedLogins = this.#failedLogins.filter(({ at }) => at > since);
    const refused = this.#failedLogins.some(({ token }) => token === this.#token);
    if (refused || this.#failedLogins.length >= MOST_FAILED_LOGINS) throw new TokenRefused();
    return this.#token;
  }
}
