import fc from 'fast-check';

const NESTED = '<nested>';
const DEPTH = 20_000;

export const oddText = fc.oneof(
  fc.string({ unit: 'binary', maxLength: 12 }),
  fc.constantFrom('', ' ', '\0', '\ud800', '..', '%', '__proto__', 'constructor', '\u202e', 'é'.repeat(600)),
);

export const oddNumber = fc.constantFrom(0, -1, 0.5, 2 ** 31, 2 ** 53 - 1, 2 ** 53, 1e308, -1e308, 5e-324);

export const junk = fc.oneof(fc.jsonValue({ maxDepth: 2 }), oddText, oddNumber, fc.constant(NESTED));

/** JSON text, in which some junk is nested deeper than `JSON.stringify` can go. */
export const toJson = (value: unknown) =>
  JSON.stringify(value)?.replace(`"${NESTED}"`, '['.repeat(DEPTH) + ']'.repeat(DEPTH));

/** `sample` with some of its parts, at any depth, missing or replaced by junk. */
export function spoiled(sample) {
  let whole = fc.constant(sample);
  if (Array.isArray(sample)) whole = fc.tuple(...sample.map(spoiled));
  else if (sample && typeof sample === 'object')
    whole = fc.record(Object.fromEntries(Object.entries(sample).map(([key, part]) => [key, spoiled(part)])));
  return fc.oneof({ weight: 20, arbitrary: whole }, { weight: 2, arbitrary: junk }, fc.constant(undefined));
}
