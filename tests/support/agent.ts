import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { afterTest } from './cleanup.ts';
import { startRecordingProxy } from './recording-proxy.ts';

export const DECISION_POST = /^POST \S*\/approvals\/[^/]+\/decision$/;

export type StartTole = () => Promise<{ url: string; token: string; workspace: string; stop(): unknown }>;

/** An agent at work on a tole, seen only from outside, so that simulated and real ones look alike. */
export async function startAgent(startTole: StartTole) {
  const tole = await startTole();
  afterTest(() => tole.stop());
  const proxy = await startRecordingProxy(tole.url);

  async function call(method: string, path: string, body?: object) {
    const headers = { Authorization: `Bearer ${tole.token}` };
    const response = await fetch(tole.url + path, { method, headers, body: JSON.stringify(body) });
    expect(response.status, `tole's reply to ${method} ${path}`).toBe(200);
    return response.json();
  }

  async function asksToWrite(path: string, content: string) {
    const { sessionId } = await call('POST', '/sessions', {});
    await call('POST', `/sessions/${sessionId}/prompt`, { text: `write ${path} ${content}` });
    const file = join(tole.workspace, path);
    const rows = async () => (await call('GET', '/approvals')).approvals;
    return {
      sessionId,
      /** What tole itself says of the approval. */
      status: async () => (await rows()).find((row) => row.sessionId === sessionId)?.status,
      isBusy: async () => (await call('GET', `/sessions/${sessionId}/status`)).busy,
      written: () => (existsSync(file) ? readFileSync(file, 'utf8') : null),
    };
  }

  return {
    /** What a relay connects to. */
    tole: { url: proxy.url, token: tole.token },
    decisionPosts: () => proxy.seen(DECISION_POST),
    asksToWrite,
  };
}
