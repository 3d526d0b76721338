import { randomUUID } from 'node:crypto';
import { expect, vi } from 'vitest';
import { pluginText } from '../../../server-push-relay/agents/opencode/plugin.ts';
import { afterTest } from '../cleanup.ts';
import { builtNod, type Relay } from '../relay-process.ts';

export const hookCommand = ({ dataDir }: Relay) => [
  ...[process.execPath, builtNod, 'hook', 'opencode'],
  ...['--data', dataDir, '--patience', '30', '--conversation'],
];

/** A fresh copy of the plugin, for a test that stands in for OpenCode. */
export async function importPlugin(command: string[], env: Record<string, string> = {}) {
  for (const name of Object.keys(process.env))
    if (/^NOD_|^STARTED_BY_NOD$/.test(name)) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  afterTest(vi.unstubAllEnvs);
  const source = encodeURIComponent(`${pluginText(command)}// ${randomUUID()}`);
  return (await import(/* @vite-ignore */ `data:text/javascript,${source}`)).default;
}

/** What an owner's phone sees of OpenCode's terminals, and does about it. */
export async function watchOpenCode(relay: Relay, timeout = 20_000) {
  const { api } = await relay.pair();
  const patience = { timeout, interval: 30 };
  const get = async (path: string) => (await api('GET', path)).body;
  const pending = async () =>
    (await get('/api/state')).approvals.filter(({ status }) => status === 'pending');
  const rows = async () => (await get('/api/state')).sessions.filter(({ agent }) => agent === 'opencode');
  async function lastTurn() {
    const [row] = await rows();
    return row && (await get(`/api/boxes/${row.boxId}/sessions/${row.id}`)).turns.at(-1);
  }
  async function inSession(method: string, path: string, body?: object) {
    const [row] = await rows();
    return api(method, `/api/boxes/${row?.boxId}/sessions/${row?.id}/${path}`, body);
  }
  const transcript = async () => (await inSession('GET', 'transcript?streamed=0')).body;
  const becomes = (read: () => Promise<unknown>, expected: object) =>
    expect.poll(read, patience).toMatchObject(expected);
  return {
    pending,
    rows,
    transcript,
    async tell(order: 'prompt' | 'steer' | 'cancel', text?: string) {
      const { status, body } = await inSession('POST', order, { text, requestId: randomUUID() });
      expect(status, JSON.stringify(body)).toBeLessThan(300);
    },
    seesEntry: (expected: object) =>
      expect
        .poll(async () => (await transcript()).entries, patience)
        .toContainEqual(expect.objectContaining(expected)),
    seesDraft: (text: string) => becomes(transcript, { streaming: { text: expect.stringContaining(text) } }),
    /** Waits for that many cards, and gives them by title. */
    async cards(count = 1) {
      await expect.poll(pending, patience).toHaveLength(count);
      return (await pending()).sort((one, other) => one.title.localeCompare(other.title));
    },
    answer: ({ id, digest }, answer: object) =>
      api('POST', `/api/approvals/${id}/decision`, { digest, ...answer }),
    seesCard: ({ id }, expected: object) =>
      becomes(async () => (await get(`/api/approvals/${id}`)).approval, expected),
    seesRows: (...expected: object[]) => becomes(rows, expected),
    seesTurn: (expected: object) => becomes(lastTurn, expected),
  };
}
