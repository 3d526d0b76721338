import type { IncomingMessage } from 'node:http';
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

/** An empty body counts as an empty object. `admitLarge` can refuse one that grows past the usual limit. */
export async function readJson(
  request: IncomingMessage,
  mostBytes: number,
  admitLarge: () => void,
): Promise<unknown> {
  const tooLarge = () => new NodError('too_large', `A request body can be ${mostBytes} bytes at most.`);
  if (Number(request.headers['content-length']) > mostBytes) throw tooLarge();
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    size += chunk.length;
    if (size > mostBytes) throw tooLarge();
    if (size > limits.bodyBytes && size - chunk.length <= limits.bodyBytes) admitLarge();
    chunks.push(chunk);
  }
  let body: unknown;
  try {
    body = JSON.parse(new TextDecoder().decode(Buffer.concat(chunks)) || '{}');
  } catch {
    throw new NodError('invalid', 'The request body is not valid JSON.');
  }
  if (isDeeperThan(limits.jsonLevels, body))
    throw new NodError('invalid', `A request body can be nested ${limits.jsonLevels} levels deep at most.`);
  return body;
}
