import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { realpathSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { tempDir } from '../../support/temp.ts';
import type { BenchRelay } from './relay.ts';

export const lineOf = (method: string, params: object, id?: number) =>
  `${JSON.stringify({ jsonrpc: '2.0', id, method, params: { sessionId: 'one', ...params } })}\n`;

/** A session in the middle of a turn, whose agent sends the relay whatever it is given. */
export async function startPuppet(relay: BenchRelay, api, folder = tempDir()) {
  const server = createServer({ noDelay: true });
  const socketFile = join(tempDir(), 'strings');
  const connected = once(server.listen(socketFile), 'connection');
  const command = [process.execPath, join(import.meta.dirname, 'puppet-agent.js'), socketFile];
  const workspace = realpathSync(folder);
  const { box } = await relay.withAllow('POST', '/api/boxes', { kind: 'acp', command, workspace });
  const start = { requestId: randomUUID(), goal: 'Go' };
  const { session } = (await api('POST', `/api/boxes/${box.id}/sessions`, start)).body;
  const [strings] = await connected;
  let requests = 0;
  const send = (method, params, id?) => strings.write(lineOf(method, params, id));
  return {
    session,
    write: (line: Buffer) => strings.write(line),
    drained: () => once(strings, 'drain'),
    say: (text) =>
      send('session/update', {
        update: { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } },
      }),
    ask(command) {
      const toolCall = { toolCallId: command, kind: 'execute', rawInput: { command } };
      send(
        'session/request_permission',
        { toolCall, options: [{ kind: 'allow_once', optionId: 'yes' }] },
        ++requests,
      );
    },
  };
}
