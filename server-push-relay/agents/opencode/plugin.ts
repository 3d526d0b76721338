const MARK = '// Written by "nod connect opencode"';

export const isNodsPlugin = (text: string) => text.trimStart().startsWith(MARK);

export function commandInPlugin(text: string): string[] | undefined {
  try {
    return JSON.parse(/^const command = (\[[^\n]*\]);\s*$/m.exec(text)?.[1] ?? '');
  } catch {
    return undefined;
  }
}

/**
 * One file for both versions: OpenCode 1 calls `server`, and OpenCode 2 `setup`, each once for a folder. It only carries
 * lines to and from `command` (see wire.ts), so that a newer Nod needs no new plugin.
 */
export const pluginText = (command: string[]) => String.raw`${MARK}. Add --remove to take it out.
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';

const command = ${JSON.stringify(command)};

const ignore = () => {};
// An error here would fail OpenCode's turn, or print over its screen.
const quietly = (work) => async (...args) => {
  try {
    return await work(...args);
  } catch {}
};

function startNod(directory, post) {
  // Detached, it outlives a closed terminal for long enough to say so. It ends when its input does.
  const options = { cwd: directory, stdio: ['pipe', 'pipe', 'ignore'], detached: true, windowsHide: true };
  const nod = spawn(command[0], command.slice(1), options);
  for (const part of [nod, nod.stdin, nod.stdout]) part.on('error', ignore).unref?.();
  const send = (type, properties) =>
    void (nod.stdin.writable && nod.stdin.write(JSON.stringify({ type, properties }) + '\n'));
  createInterface({ input: nod.stdout }).on('line', quietly(async (line) => {
    const { requestID, url, body } = JSON.parse(line);
    send('posted', { requestID, ok: (await quietly(post)(url, body)) === true });
  }));
  return { send, end: () => void nod.stdin.end(), isGone: () => nod.exitCode !== null || !!nod.signalCode };
}

const WANTED_1 = /^(permission|question|message\.part)\.|^session\.(created|updated|deleted|status|error)$/;

function version1({ client, directory }) {
  // The client has no method for questions, or for a denial's message.
  const post = async (url, body) => (await client._client.post({ url, body })).response.ok;
  const { send, end } = startNod(directory, post);
  // Read only when OpenCode asks, since a later plugin may still change a call's input.
  const calls = new Map();
  const keyOf = (sessionID, callID) => sessionID + ' ' + callID;
  return {
    dispose: quietly(end),
    'chat.message': quietly(({ sessionID }, { message, parts }) => {
      const typed = parts.filter((part) => part.type === 'text' && !part.synthetic);
      send('prompted', { sessionID, message, text: typed.map((part) => part.text).join('\n') });
    }),
    'tool.execute.before': quietly(({ tool, sessionID, callID }, { args }) => {
      const key = keyOf(sessionID, callID);
      // Some models give several calls one id.
      calls.set(key, calls.has(key) ? null : { tool, input: args });
    }),
    event: quietly(({ event: { type, properties } }) => {
      const { sessionID, tool, part } = properties;
      // A command's whole output so far comes again with each line of it.
      if (part?.state?.status === 'running' && part.state.metadata?.output) return;
      if (WANTED_1.test(type)) send(type, { ...properties, call: calls.get(keyOf(sessionID, tool?.callID)) });
      if (part?.state?.time?.end) calls.delete(keyOf(part.sessionID, part.callID));
    }),
  };
}

const WANTED_2 = /^(permission|form)\.|^session\.(?!viewed|reasoning|instructions|tool\.(progress|input\.[de]))/;

function version2(ctx) {
  const { directory } = ctx.location;
  const lookUp = quietly((sessionID) => ctx.session.get({ sessionID }));
  const isHere = (session) => session?.location.directory === directory;
  async function post(url, body) {
    const [group, name] = url.split('.');
    await ctx[group][name](body);
    return true;
  }
  // The server has a copy of this for each folder, and every copy hears all sessions.
  const areHere = new Map();
  let nod;
  let isOver = false;

  async function meet(sessionID) {
    const session = await lookUp(sessionID);
    if (session) areHere.set(sessionID, isHere(session));
    if (!isHere(session)) return;
    if (session.parentID && !areHere.has(session.parentID)) await meet(session.parentID);
    // A folder can be loaded by a prompt, and so after it.
    const last = (await quietly(() => ctx.session.context({ sessionID }))())?.findLast?.(({ type }) => /^(user|idle)$/.test(type));
    if (isOver) return;
    if (!nod) (nod = startNod(directory, post)).send('version2', { pid: process.pid, version: ctx.app?.version });
    const parentID = areHere.get(session.parentID) ? session.parentID : null;
    nod.send('met', { ...session, parentID, prompt: last?.type === 'user' ? last : null });
  }

  const hear = quietly(async ({ type, data }) => {
    const sessionID = data.sessionID ?? data.form?.sessionID;
    if (!sessionID || !WANTED_2.test(type)) return;
    // The server can run for weeks, so a Nod that died gets another try with each prompt.
    if (type === 'session.inbox.enqueued' && nod?.isGone()) {
      nod = undefined;
      areHere.clear();
    }
    if (!areHere.has(sessionID)) await meet(sessionID);
    if (areHere.get(sessionID)) nod.send(type, data);
    if (type === 'session.moved' || type === 'session.deleted') areHere.delete(sessionID);
  });
  quietly(async () => {
    for await (const event of ctx.event.subscribe()) {
      if (isOver) break;
      await hear(event);
    }
  })();
  return () => {
    isOver = true;
    nod?.end();
  };
}

// An OpenCode that Nod started already reaches the phone through its box.
const isWanted = !process.env.STARTED_BY_NOD;

export default {
  id: 'nod',
  server: async (input) => (isWanted && (await quietly(version1)(input))) || {},
  // OpenCode 1 calls this too, with no events.
  setup: async (ctx) => (isWanted && ctx.event ? quietly(version2)(ctx) : undefined),
};
`;
