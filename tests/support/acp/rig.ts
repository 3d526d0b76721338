import { randomUUID } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { vi } from 'vitest';
// The relay loads these on demand, and the manual clock would run on meanwhile.
import '@agentclientprotocol/sdk';
import '../../../server-push-relay/boxes/acp/recorder.ts';
import { presets } from '../../../server-push-relay/boxes/acp/presets.ts';
import { startSessionRig } from '../session-rig.ts';
import { tempDir } from '../temp.ts';
import { scriptedAgent } from './scripted-agent.ts';

/** The command that runs the scripted agent as a real process, from any folder. */
export const scriptedCommand = (like: string, sessionsFile?: string) => [
  process.execPath,
  '--import',
  pathToFileURL(createRequire(import.meta.url).resolve('tsx')).href,
  fileURLToPath(new URL('program.ts', import.meta.url)),
  like,
  ...(sessionsFile ? [sessionsFile] : []),
];

/** Installs a scripted agent in a rig, as the program of its preset, and adds it as a box. */
export async function addScriptedAgent(
  rig,
  like = 'claude',
  { request = {}, fault = undefined, ...changes } = {},
) {
  const agent = Object.assign(scriptedAgent(like, changes), { fault });
  const workspace = realpathSync(tempDir());
  rig.processes.programs.set(presets.get(like).command[0], agent.run);
  const added = await rig.settle(rig.relay.catalog.add({ kind: 'acp', preset: like, workspace, ...request }));
  return { agent, workspace, added, boxId: added.id };
}

/** A session rig with one scripted ACP agent. */
export async function startAcpRig(like = 'claude', options = {}) {
  const rig = await startSessionRig();
  const box = await addScriptedAgent(rig, like, options);
  const { boxId } = box;
  const ref = ({ id }) => ({ boxId, id });
  /** The agent and the disk work in real time, so this waits for them with the clock standing still. */
  const until = (check) => vi.waitUntil(check, { interval: 2, timeout: 20_000 });
  const turns = async (session) => (await rig.detail(ref(session))).turns;
  return Object.assign(rig, {
    ...box,
    until,
    turns,
    start: (goal, fields = {}) =>
      rig.settle(rig.relay.sessions.start(boxId, { requestId: randomUUID(), goal, ...fields }, 'Pixel')),
    card: (session) => until(() => rig.pendingOf(session)),
    /** The session's last turn, once it has had `count` and is at rest. */
    async ended(session, count = 1) {
      await until(
        async () =>
          !['running', 'needs_you'].includes(rig.session(session).state) &&
          (await turns(session)).filter(({ endedAt }) => endedAt).length >= count,
      );
      return (await turns(session)).at(-1);
    },
    answer: ({ id, digest }, decision, more = {}) =>
      rig.relay.inbox
        .decide(
          id,
          { decision, digest, ...more },
          { name: 'Pixel', deviceId: 'Pixel', via: 'app', isOwner: true },
        )
        .catch((error) => error),
    page: (session, place = {}) =>
      rig.relay.sessions.transcript(ref(session), { after: 0, ...place }, 0, new AbortController().signal),
    /** What was said and done, without the turns' ends and the asks. */
    lines: async (session) =>
      (await rig.page(session)).entries
        .filter(({ type, turnId, approvalId }) => type === 'user' || !(turnId || approvalId))
        .map(({ type, text }) => `${type}: ${text}`),
    cancel: (session) => rig.settle(rig.relay.sessions.cancel(ref(session))),
    resume: (session) => rig.settle(rig.relay.sessions.resume(ref(session))),
    setMode: (session, modeId) => rig.settle(rig.relay.sessions.setMode(ref(session), modeId)),
    past: (cursor?) => rig.settle(rig.relay.boxes.require(boxId).control('past')(cursor)),
    health: () => rig.box(boxId),
  });
}
