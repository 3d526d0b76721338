import { once } from 'node:events';
import { appendFileSync, mkdirSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { type WebSocket, WebSocketServer } from 'ws';
import { afterTest } from '../cleanup.ts';
import { tempDir } from '../temp.ts';

/**
 * Stands in for Codex's daemon. As there, only subscribers hear of a turn, a thread cannot be resumed before its first
 * prompt, each resume repeats what is waiting, the first reply wins, and nobody is told what it was.
 * History has only the items that are over, and a patch that waits.
 */
export async function startDaemon(codexHome: string, version = '0.177.3') {
  const http = createServer();
  const sockets = new WebSocketServer({ server: http });
  const threads = new Map<string, ReturnType<typeof openThread>>();
  const waiting = new Map<number, { threadId: string; message: object; settle(result?): void }>();
  const calls: { method: string; params }[] = [];
  let lastId = 0;
  const send = (clients: Iterable<WebSocket>, message: object) => {
    for (const client of clients) client.send(JSON.stringify(message));
  };

  function openThread(id: string, cwd: string, more = {}) {
    const path = join(tempDir(), 'rollout.jsonl');
    const settings = {
      model: 'gpt',
      approvalPolicy: 'on-request',
      approvalsReviewer: 'user',
      sandbox: { type: 'readOnly' },
    };
    const info = { id, cwd, path, status: { type: 'idle' }, preview: '', ephemeral: false, ...more };
    const subscribers = new Set<WebSocket>();
    const turns = [];
    const tell = (method: string, params: object, to = subscribers) =>
      send(to, { method, params: { threadId: id, ...params } });
    function setStatus(type: string) {
      info.status = { type };
      tell('thread/status/changed', { status: info.status }, sockets.clients);
    }
    function add(item, method = 'item/started') {
      if (method === 'item/completed' || item.type === 'fileChange') turns.at(-1).items.push(item);
      tell(method, { turnId: turns.at(-1).id, item });
    }
    const thread = {
      ...{ info, settings, subscribers, turns, add, tell },
      hear: (text: string, clientId?: string) =>
        add(
          { id: `item-${++lastId}`, type: 'userMessage', clientId, content: [{ type: 'text', text }] },
          'item/completed',
        ),
      record: (payload: object) =>
        appendFileSync(path, `${JSON.stringify({ type: 'response_item', payload })}\n`),
      begin(text: string) {
        turns.push({ id: `turn-${++lastId}`, status: 'inProgress', items: [], error: null });
        setStatus('active');
        info.preview ||= text;
        thread.hear(text);
        return turns.at(-1);
      },
      /** Resolves with the first reply. `inTerminal` gives one from there. */
      ask(method: string, params: object) {
        const requestId = ++lastId;
        const message = {
          id: requestId,
          method,
          params: { threadId: id, turnId: turns.at(-1).id, ...params },
        };
        const replied = new Promise<unknown>((resolve) => {
          function settle(result) {
            waiting.delete(requestId);
            tell('serverRequest/resolved', { requestId });
            resolve(result);
          }
          waiting.set(requestId, { threadId: id, message, settle });
        });
        setStatus('active');
        send(subscribers, message);
        return Object.assign(replied, { inTerminal: () => waiting.get(requestId).settle('terminal') });
      },
      end(status: string, text?: string) {
        if (text) add({ id: `item-${++lastId}`, type: 'agentMessage', text }, 'item/completed');
        turns.at(-1).status = status;
        setStatus('idle');
        tell('turn/completed', { turn: { ...turns.at(-1), items: [] } });
        for (const request of waiting.values()) if (request.threadId === id) request.settle();
      },
      unload() {
        threads.delete(id);
        setStatus('notLoaded');
      },
    };
    threads.set(id, thread);
    send(sockets.clients, { method: 'thread/started', params: { thread: info } });
    return thread;
  }

  function serve(client: WebSocket, method: string, params) {
    const thread = threads.get(params.threadId);
    switch (method) {
      case 'initialize':
        return { userAgent: `codex-tui/${version} (Linux 6.1; x86_64)` };
      case 'hooks/list':
        return { data: [{ hooks: [{ command: 'nod hook codex', enabled: true, trustStatus: 'modified' }] }] };
      case 'thread/loaded/list':
        return { data: [...threads.keys()] };
      case 'thread/read':
        return { thread: thread.info };
      case 'thread/resume':
        if (thread.turns.length === 0 || thread.info.ephemeral) throw new Error('no rollout found');
        thread.subscribers.add(client);
        for (const { threadId, message } of waiting.values())
          if (threadId === params.threadId) queueMicrotask(() => send([client], message));
        return {
          thread: thread.info,
          ...thread.settings,
          initialTurnsPage: { data: thread.turns.slice(-1) },
        };
      case 'thread/unsubscribe':
        return { status: thread.subscribers.delete(client) ? 'unsubscribed' : 'notSubscribed' };
      case 'turn/start':
        return { turn: thread.begin(params.input[0].text) };
      case 'turn/steer':
        if (params.expectedTurnId !== thread.turns.at(-1).id) throw new Error('another turn is active');
        thread.hear(params.input[0].text, params.clientUserMessageId);
        return {};
      case 'turn/interrupt':
        thread.end('interrupted');
        return {};
    }
    throw new Error('unknown method');
  }

  sockets.on('connection', (client) =>
    client.on('message', (data) => {
      const { id, method, params, result } = JSON.parse(String(data));
      if (!method) return waiting.get(id)?.settle(result);
      if (id === undefined) return;
      calls.push({ method, params });
      try {
        send([client], { id, result: serve(client, method, params) });
      } catch (error) {
        send([client], { id, error: { code: -32600, message: error.message } });
      }
    }),
  );

  const path = join(tempDir(), 's');
  await once(http.listen(path), 'listening');
  mkdirSync(join(codexHome, 'app-server-control'), { recursive: true });
  symlinkSync(path, join(codexHome, 'app-server-control/app-server-control.sock'));
  afterTest(() => {
    for (const client of sockets.clients) client.terminate();
    http.close();
  });
  return {
    openThread,
    calls,
    clients: () => sockets.clients.size,
    inputsOf: (method: string) =>
      calls.filter((call) => call.method === method).map(({ params }) => params.input[0].text),
  };
}
