import { TOKEN_HEADER, WRAPPED_TYPE } from '#protocol/gateway.ts';

const FIRST_LINE = /^(GET|POST|PUT|PATCH|DELETE) ([!-~]{1,200})\n/;
const FIRST_LINE_BYTES = 256;

export const isWrapped = (request: Request) =>
  request.method === 'POST' && request.headers.get('content-type') === WRAPPED_TYPE;

/**
 * The request that a wrapped one stands for, or undefined if it is malformed. Only its first line is read here, since
 * nobody has checked the token yet.
 */
export async function unwrap(request: Request): Promise<Request | undefined> {
  const reader = request.body?.getReader();
  if (!reader) return undefined;
  let start = Buffer.alloc(0);
  while (!start.includes('\n') && start.length < FIRST_LINE_BYTES) {
    const { value } = await reader.read().catch(() => ({ value: undefined }));
    if (!value) break;
    start = Buffer.concat([start, value]);
  }
  const [line, method, token] = FIRST_LINE.exec(start.toString('latin1', 0, FIRST_LINE_BYTES)) ?? [];
  if (!line || !token) return undefined;

  const headers = new Headers(request.headers);
  headers.set(TOKEN_HEADER, token);
  headers.set('content-type', 'application/json');
  const length = headers.get('content-length');
  if (length) headers.set('content-length', String(Number(length) - line.length));
  const rest = new ReadableStream({
    start: (stream) => stream.enqueue(start.subarray(line.length)),
    async pull(stream) {
      const { value } = await reader.read();
      value ? stream.enqueue(value) : stream.close();
    },
    cancel: (reason) => reader.cancel(reason),
  });
  const body = method === 'GET' ? null : rest;
  return new Request(request.url, { method, headers, body, duplex: 'half', signal: request.signal });
}
