import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import type { Context } from 'hono';

/** Below this, compressing takes longer than it saves. Hono's own middleware cannot tell the size of a JSON reply. */
const WORTH_COMPRESSING_CHARS = 8 * 1024;

export async function jsonReply(c: Context, value: unknown) {
  const text = JSON.stringify(value);
  c.header('Content-Type', 'application/json');
  if (text.length < WORTH_COMPRESSING_CHARS || !c.req.header('accept-encoding')?.includes('gzip'))
    return c.body(text);
  c.header('Content-Encoding', 'gzip');
  return c.body(await promisify(gzip)(text));
}
