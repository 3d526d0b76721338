import type { Context } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import type * as z from 'zod/mini';
import { NodError } from '#protocol/errors.ts';
import { limits } from '#protocol/limits.ts';
import { invalidFields, plainWords } from './field-problems.ts';

export function parse<Value>(schema: z.ZodMiniType<Value>, input: unknown): Value {
  const result = schema.safeParse(input, { error: plainWords });
  if (result.success) return result.data;
  throw invalidFields(result.error.issues);
}

const isDeeperThan = (levels: number, value: unknown): boolean =>
  typeof value === 'object' &&
  value !== null &&
  (levels === 0 || Object.values(value).some((part) => isDeeperThan(levels - 1, part)));

/** An empty body counts as an empty object. `admitLarge` can refuse one that may be past the usual limit. */
export async function readJson(
  c: Context,
  maxSize: number = limits.bodyBytes,
  admitLarge: () => () => void,
): Promise<unknown> {
  const onError = () => {
    throw new NodError('too_large', `A request body can be ${maxSize} bytes at most.`);
  };
  // Hono's limit turns a body into a web stream, which one that is known to be small can do without.
  const isSmall = Number(c.req.header('content-length')) <= Math.min(maxSize, limits.bodyBytes);
  const release = !isSmall && maxSize > limits.bodyBytes ? admitLarge() : undefined;
  if (!isSmall) await bodyLimit({ maxSize, onError })(c, async () => {});
  const text = await c.req.text();
  if (release && Buffer.byteLength(text) <= limits.bodyBytes) release();
  let body: unknown;
  try {
    body = JSON.parse(text || '{}');
  } catch {
    throw new NodError('invalid', 'The request body is not valid JSON.');
  }
  if (isDeeperThan(limits.jsonLevels, body))
    throw new NodError('invalid', `A request body can be nested ${limits.jsonLevels} levels deep at most.`);
  return body;
}
