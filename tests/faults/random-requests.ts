import fc from 'fast-check';
import * as z from 'zod/mini';
import { junk, oddNumber, oddText, toJson } from './junk.ts';

const mostly = (usual, odd) => fc.oneof({ weight: 5, arbitrary: usual }, odd);

const number = mostly(fc.nat(2_000), oddNumber);
const plain = {
  string: mostly(fc.constantFrom('one', 'two', 'wait'), oddText),
  boolean: fc.boolean(),
  null: fc.constant(null),
  integer: number,
  number,
};

function fitting(schema, known, name: string) {
  if (name === 'requestId') return fc.uuid();
  const choices = known[name] ?? schema.enum ?? ('const' in schema && [schema.const]);
  if (choices) return fc.constantFrom(...choices);
  const variants = schema.oneOf ?? schema.anyOf;
  if (variants) return fc.oneof(...variants.map((variant) => fitting(variant, known, name)));
  if (schema.type === 'array') return fc.array(nearly(schema.items, known), { maxLength: 3 });
  if (schema.type !== 'object') return plain[schema.type] ?? junk;
  const fields = Object.entries(schema.properties ?? {})
    // Each names a file for the relay to read, which a test has no business choosing at random.
    .filter(([key]) => !key.endsWith('File'))
    .map(([key, part]) => [key, nearly(part, known, key)]);
  const requiredKeys = schema.required ?? [];
  // Optional fields that depend on each other seldom fit by chance.
  const bare = fc.record(Object.fromEntries(fields.filter(([key]) => requiredKeys.includes(key))));
  return mostly(fc.record(Object.fromEntries(fields), { requiredKeys }), bare);
}

const nearly = (schema, known, name = '') =>
  fc.oneof({ weight: 12, arbitrary: fitting(schema, known, name) }, junk);

const asText = (value) => (typeof value === 'string' ? value : toJson(value));

/**
 * Requests that are mostly what `route` accepts, so that they get past validation. `params` lists real values for
 * its path, and `known` real values by field name.
 */
export function randomRequests(route, params: object[], known) {
  const input = (schema) => (schema ? nearly(z.toJSONSchema(schema, { io: 'input' }), known) : fc.constant());
  const real = fc.constantFrom(...params);
  const odd = fc.record({
    box: mostly(
      real.map(({ box = '' }) => box),
      oddText,
    ),
    id: oddText,
  });
  return fc
    .tuple(mostly(real, odd), input(route.query), mostly(input(route.body).map(toJson), oddText))
    .map(([values, query, body]) => {
      const path = route.path.replace(/:(\w+)/g, (_, key) =>
        encodeURIComponent((values[key] ?? values.id).toWellFormed()),
      );
      const search = Object.entries(query ?? {}).map(([key, value]) => [key, asText(value)]);
      return {
        path: `${path}?${new URLSearchParams(search)}`,
        body: route.method === 'GET' ? undefined : body,
      };
    });
}
