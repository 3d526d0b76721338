import type { UnderlyingSource } from 'node:stream/web';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import type { Context } from 'hono';
import { messageOf } from '#protocol/errors.ts';
import { type Clock, repeat } from '../system/clock.ts';

/** Below this, compressing takes longer than it saves. Hono's own middleware cannot tell the size of a JSON reply. */
const WORTH_COMPRESSING_CHARS = 8 * 1024;
/** Proxies cut a reply that stays silent: Cloudflare after 100 s, nginx after 60, some after 30. */
const BEAT_MS = 25_000;
const TALKING_HEADERS = {
  'Content-Type': 'application/json',
  // A proxy that compresses or buffers would keep the spaces from the next one.
  'Cache-Control': 'no-store, no-transform',
  'X-Accel-Buffering': 'no',
};

/** Undefined answers 204. */
export async function jsonReply(c: Context, value: unknown) {
  if (value === undefined) return c.body(null, 204);
  const text = JSON.stringify(value);
  c.header('Content-Type', 'application/json');
  if (text.length < WORTH_COMPRESSING_CHARS || !c.req.header('accept-encoding')?.includes('gzip'))
    return c.body(text);
  c.header('Content-Encoding', 'gzip');
  return c.body(await promisify(gzip)(text));
}

/** Should a held reply be long in coming, begins a 200 and keeps it alive with spaces, which JSON allows before a value. */
export function talkingReply(c: Context, reply: Promise<unknown>, clock: Clock, isHeld: () => boolean) {
  return new Promise<Response>((respond, refuse) => {
    let body: ReadableStreamDefaultController<Uint8Array> | undefined;
    let hasLeft = false;
    const say = (text: string) => hasLeft || body?.enqueue(Buffer.from(text));
    const source: UnderlyingSource<Uint8Array> = {
      start(opened) {
        body = opened;
      },
      cancel() {
        hasLeft = true;
      },
    };
    const stop = repeat(clock, BEAT_MS, () => {
      if (!body && isHeld()) respond(c.body(new ReadableStream(source), 200, TALKING_HEADERS));
      say(' ');
    });
    reply.finally(stop).then(
      (value) => {
        if (!body) return respond(jsonReply(c, value));
        say(JSON.stringify(value));
        if (!hasLeft) body.close();
      },
      // A 200 that has gone out must not be completed. The caller's repeat gets the error.
      (error) => (body ? body.error(`A held reply was cut short. ${messageOf(error)}`) : refuse(error)),
    );
  });
}
