import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { startRelay } from '../relay-process.ts';
import { HOW_TO_INSTALL_TOLE, realToleBuilds } from '../tole/builds.ts';
import { type AgentName, makeHome } from './homes.ts';
import { HOW_TO_INSTALL_AGENTS, installedBin } from './installed.ts';

const programs = {
  claude: 'claude-acp',
  codex: 'codex-acp',
  gemini: 'gemini',
  opencode: 'opencode',
} as const;

/** Where a preset's program is installed, and what to do if it is not. Of several toles, the newest. */
export function findPreset(preset: AgentName): { bin?: string; how: string } {
  if (preset !== 'tole') return { bin: installedBin(programs[preset]), how: HOW_TO_INSTALL_AGENTS };
  const newest = realToleBuilds().at(-1);
  return { bin: newest && dirname(newest.path), how: HOW_TO_INSTALL_TOLE };
}

// A cold start on a busy machine.
const PATIENCE = { timeout: 60_000, interval: 50 };

/** A built relay with a real agent as its ACP box. The agent's permissions are those of a fresh install. */
export async function startAcpBox(preset: AgentName, bin: string, moreEnv = {}) {
  const { home, workspace, env, model } = await makeHome(preset, bin, { asks: false });
  // The agent inherits the relay's environment, so the relay gets none of the developer's.
  const unset = Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined]));
  const relay = await startRelay({ env: { ...unset, ...env, ...moreEnv } });
  async function nodBox(...words: string[]) {
    const { code, stderr } = await relay.nod('box', ...words);
    expect(code, stderr).toBe(0);
  }
  const add = () => nodBox('add', '--acp', preset, '--workspace', workspace);
  await add();
  const owner = await relay.pair();

  async function call(method: string, path: string, body?: object) {
    const reply = await owner.api(method, path, body);
    expect(reply.status, `${method} ${path}: ${JSON.stringify(reply.body)}`).toBeLessThan(300);
    return reply.body;
  }
  const state = () => call('GET', '/api/state');
  const info = async () => (await state()).boxes.find(({ kind }) => kind === 'acp');
  let boxId = (await info()).id;

  function sessionOf(id: string) {
    const path = () => `/api/boxes/${boxId}/sessions/${encodeURIComponent(id)}`;
    const detail = () => call('GET', path());
    const transcript = () => call('GET', `${path()}/transcript?streamed=0`);
    const pending = async () =>
      (await state()).approvals.filter(({ sessionId, status }) => sessionId === id && status === 'pending');
    return {
      id,
      detail,
      transcript,
      pending,
      prompt: (text: string, more = {}) =>
        call('POST', `${path()}/prompt`, { requestId: randomUUID(), text, ...more }),
      offer: () => call('GET', `${path()}/offer`),
      cancel: () => call('POST', `${path()}/cancel`),
      resume: () => call('POST', `${path()}/resume`),

      /** Waits for the one approval that the turn stops at, and fails at once if the turn ends with none. */
      async asked() {
        await expect.poll(async () => (await detail()).session.state, PATIENCE).not.toBe('running');
        const approvals = await pending();
        expect(approvals, JSON.stringify((await detail()).turns.at(-1))).toHaveLength(1);
        return approvals[0];
      },

      /** Waits until it is idle, and gives its last turn. */
      async finished() {
        await expect.poll(detail).toMatchObject({ session: { state: 'idle' } });
        return (await detail()).turns.at(-1);
      },
    };
  }

  return {
    relay,
    model,
    workspace,
    home,
    info,
    past: () => call('GET', `/api/boxes/${boxId}/past-sessions`),
    approval: async ({ id }) => (await call('GET', `/api/approvals/${id}`)).approval,
    answer: ({ id, digest }, answer) => call('POST', `/api/approvals/${id}/decision`, { digest, ...answer }),
    read: (name: string) =>
      existsSync(join(workspace, name)) ? readFileSync(join(workspace, name), 'utf8') : null,
    /** Makes Nod forget the box's sessions, which the agent still has. */
    async addAfresh() {
      await nodBox('remove', boxId);
      await add();
      boxId = (await info()).id;
    },
    offer: () => call('GET', `/api/boxes/${boxId}/offer`),
    async start(goal: string, chosen = {}) {
      const { session } = await call('POST', `/api/boxes/${boxId}/sessions`, {
        requestId: randomUUID(),
        goal,
        ...chosen,
      });
      return sessionOf(session.id);
    },
  };
}
