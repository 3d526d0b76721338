const MARK = '// Written by "nod connect opencode"';

export const isNodsPlugin = (text: string) => text.trimStart().startsWith(MARK);

export function commandInPlugin(text: string): string[] | undefined {
  try {
    return JSON.parse(/^const command = (\[[^\n]*\]);\s*$/m.exec(text)?.[1] ?? '');
  } catch {
    return undefined;
  }
}

/** It only carries lines to and from `command` (see wire.ts), so that a newer Nod needs no new plugin. */
export const pluginText = (command: string[]) => String.raw`${MARK}. Add --remove to take it out.
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';

const command = ${JSON.stringify(command)};

const WANTED = /^(permission|question)\.|^session\.(created|updated|deleted|status|error)$/;
const ignore = () => {};
// An error here would fail OpenCode's turn, or print over its screen.
const quietly = (work) => async (...args) => {
  try {
    return await work(...args);
  } catch {}
};

function start({ client, directory }) {
  // Detached, it outlives a closed terminal for long enough to say so. It ends when its input does.
  const options = { cwd: directory, stdio: ['pipe', 'pipe', 'ignore'], detached: true, windowsHide: true };
  const nod = spawn(command[0], command.slice(1), options);
  for (const part of [nod, nod.stdin, nod.stdout]) part.on('error', ignore).unref?.();
  const send = (type, properties) =>
    void (nod.stdin.writable && nod.stdin.write(JSON.stringify({ type, properties }) + '\n'));

  // The client has no method for questions, or for a denial's message.
  const post = quietly(async (url, body) => (await client._client.post({ url, body })).response.ok);
  createInterface({ input: nod.stdout }).on('line', quietly(async (line) => {
    const { requestID, url, body } = JSON.parse(line);
    send('posted', { requestID, ok: (await post(url, body)) === true });
  }));

  // Read only when OpenCode asks, since a later plugin may still change a call's input.
  const calls = new Map();
  const keyOf = (sessionID, callID) => sessionID + ' ' + callID;
  return {
    dispose: quietly(() => void nod.stdin.end()),
    'chat.message': quietly(({ sessionID }, { parts }) => {
      const typed = parts.filter((part) => part.type === 'text' && !part.synthetic);
      send('prompted', { sessionID, text: typed.map((part) => part.text).join('\n') });
    }),
    'tool.execute.before': quietly(({ tool, sessionID, callID }, { args }) => {
      const key = keyOf(sessionID, callID);
      // Some models give several calls one id.
      calls.set(key, calls.has(key) ? null : { tool, input: args });
    }),
    event: quietly(({ event: { type, properties } }) => {
      const { sessionID, tool, part } = properties;
      if (WANTED.test(type)) send(type, { ...properties, call: calls.get(keyOf(sessionID, tool?.callID)) });
      if (type !== 'message.part.updated') return;
      if (part.type === 'step-start' || (part.type === 'text' && part.time?.end)) send(type, properties);
      if (part.state?.time?.end) calls.delete(keyOf(part.sessionID, part.callID));
    }),
  };
}

// An OpenCode that Nod started already asks through its box.
export const Nod = async (input) => (!process.env.STARTED_BY_NOD && (await quietly(start)(input))) || {};
`;
