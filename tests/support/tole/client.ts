import { existsSync, readFileSync } from 'node:fs';
import { type IncomingMessage, request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterEach, beforeEach, expect } from 'vitest';
import { type Decision, type Json, parseJson } from './wire.ts';

/** What the simulator and real tole both offer. */
export type Tole = {
  url: string;
  socketPath?: string;
  token: string;
  workspace: string;
  steered: string[];
  release(): void;
  waiting(): number;
  restart(changes?: { token?: string }): Promise<void>;
  stop(): Promise<void>;
};

type Headers = Record<string, string>;

/** Plain HTTP to a tole, with none of the relay's care. */
export function rawClient(tole: Tole) {
  const open = (method: string, path: string, body?: Json, headers?: Headers) =>
    new Promise<IncomingMessage>((resolve, reject) => {
      const { socketPath, url, token } = tole;
      const address = socketPath ? { socketPath } : { host: '127.0.0.1', port: new URL(url).port };
      const login = { Authorization: `Bearer ${token}` };
      request({ ...address, method, path, agent: false, headers: headers ?? login }, resolve)
        .on('error', reject)
        .end(typeof body === 'string' ? body : JSON.stringify(body));
    });

  async function send(...args: Parameters<typeof open>) {
    const response = await open(...args);
    return { status: response.statusCode, body: parseJson(await text(response)) };
  }

  const get = (path: string, headers?: Headers) => send('GET', path, undefined, headers);
  const post = (path: string, body: Json = {}, headers?: Headers) => send('POST', path, body, headers);
  const newSession = async (): Promise<string> => (await post('/sessions')).body.sessionId;
  const prompt = (id: string, text: string) => post(`/sessions/${id}/prompt`, { text });
  const status = async (id: string) => (await get(`/sessions/${id}/status`)).body;
  const rows = async (): Promise<Json[]> => (await get('/approvals')).body.approvals;

  return {
    open,
    get,
    post,
    newSession,
    prompt,
    status,
    rows,
    statuses: async () => (await rows()).map((row) => row.status),
    decide: (id: string, decision: Decision) => post(`/approvals/${id}/decision`, { decision }),
    idle: (id: string) => expect.poll(async () => (await status(id)).busy).toBe(false),
    file(name: string) {
      const path = join(tole.workspace, name);
      return existsSync(path) ? readFileSync(path, 'utf8') : undefined;
    },
    /** Prompts a new session, and gives the row that it queued. */
    async ask(text = 'write a.txt hi') {
      const id = await newSession();
      await prompt(id, text);
      return (await rows()).find((row) => row.sessionId === id);
    },
    /**
     * Starts a turn that waits, and returns once the model is holding it. To hold several, open their sessions first:
     * real tole runs git for each, and a signal during a model call ends that turn.
     */
    async startWaiting(text = 'wait', sessionId?: string) {
      const id = sessionId ?? (await newSession());
      const before = tole.waiting();
      const turn = prompt(id, text);
      // A test may end, and stop tole, with the turn still open.
      turn.catch(() => {});
      await expect.poll(() => tole.waiting()).toBe(before + 1);
      return { id, turn };
    },
  };
}

/** Gives each test of the enclosing suite its own tole. The fields are filled in before each. */
export function useTole<T extends Tole>(start: () => Promise<T>) {
  const box = {} as { tole: T } & ReturnType<typeof rawClient>;
  beforeEach(async () => {
    const tole = await start();
    Object.assign(box, { tole }, rawClient(tole));
  });
  afterEach(() => box.tole?.stop());
  return box;
}
