import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type ErrorCode, type ErrorReply, messageOf, NodError } from '../protocol/errors.ts';
import { jsonOf, send } from '../system/network.ts';

/** How commands find the running relay. It lasts one run, and only the relay's user can read it. */
export interface TerminalLink {
  url: string;
  token: string;
  /** The relay repeats this in a header. After a crash, whatever takes over its port cannot. */
  proof: string;
}

export const PROOF_HEADER = 'nod-relay-proof';
const linkFile = (dataDir: string) => join(dataDir, 'relay.json');

export function publishLink(dataDir: string, link: TerminalLink): () => void {
  const file = linkFile(dataDir);
  writeFileSync(`${file}.new`, JSON.stringify(link), { mode: 0o600 });
  renameSync(`${file}.new`, file);
  return () => rmSync(file, { force: true });
}

export class RelayUnreachable extends NodError {
  constructor(message: string) {
    super('unavailable', message);
  }
}

const noRelay = (dataDir: string) =>
  new RelayUnreachable(`No relay is running on ${dataDir}. Start one with "nod serve", or pass its --data.`);

function readLink(dataDir: string): TerminalLink {
  try {
    return JSON.parse(readFileSync(linkFile(dataDir), 'utf8'));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') throw noRelay(dataDir);
    throw new NodError('forbidden', `Cannot read ${linkFile(dataDir)}: ${messageOf(error)}`);
  }
}

export type CallRelay = <Result>(
  method: string,
  path: string,
  body?: object,
  options?: { signal?: AbortSignal; timeoutMs?: number },
) => Promise<Result>;

/** Reads the link afresh at each call, so that a command outlives a restart of the relay. */
export const localRelay =
  (dataDir: string): CallRelay =>
  async <Result>(method: string, path: string, body?: object, options = {}) => {
    const { url, token, proof } = readLink(dataDir);
    const headers = { Authorization: `Bearer ${token}`, 'Content-Type': 'application/json' };
    const request = {
      method,
      url: url + path,
      headers,
      body: body && JSON.stringify(body),
      timeoutMs: 30_000,
    };
    const reply = await send({ ...request, ...options }).catch(() => undefined);
    if (reply?.headers[PROOF_HEADER] !== proof) throw noRelay(dataDir);
    if (reply.status < 300) return jsonOf(reply) as Result;
    const { code, message } = (jsonOf(reply) as ErrorReply).error;
    throw new NodError(code as ErrorCode, message);
  };
