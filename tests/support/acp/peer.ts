import { once } from 'node:events';
import { createInterface } from 'node:readline';

/** JSON-RPC lines on a program's standard streams, written without the SDK so that it can also break the rules. */
export function peer({ input, output, signal }, handlers, onMessage) {
  const awaited = new Map();
  let lastId = 0;
  const raw = async (text: string) => {
    if (signal.aborted) return new Promise(() => {});
    if (!output.write(text)) await once(output, 'drain').catch(() => new Promise(() => {}));
  };
  output.setMaxListeners(0);
  const send = (message) => raw(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);

  createInterface(input).on('line', async (line) => {
    const message = JSON.parse(line);
    const { id, method, params } = message;
    onMessage(message);
    if (!method) return awaited.get(id)?.(message);
    try {
      if (!handlers[method]) throw { code: -32601, message: 'Method not found' };
      const result = await handlers[method](params);
      if (id !== undefined) send({ id, result: result ?? {} });
    } catch ({ code, message }) {
      if (id !== undefined) send({ id, error: { code: typeof code === 'number' ? code : -32603, message } });
    }
  });

  return {
    raw,
    notify: (method, params) => send({ method, params }),
    /** Gives the whole reply, and has the request's `id`. */
    request(method, params) {
      const id = ++lastId;
      send({ id, method, params });
      return Object.assign(new Promise((resolve) => awaited.set(id, resolve)), { id });
    },
  };
}
