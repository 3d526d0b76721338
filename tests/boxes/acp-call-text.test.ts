import { applyPatch } from 'diff';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { callEntry } from '../../server-push-relay/boxes/acp/call-text.ts';

const entryOf = (...changes: [before: string, after: string][]) =>
  callEntry(
    {
      kind: 'edit',
      title: 'Edit',
      content: changes.map(([oldText, newText], index) => ({
        type: 'diff',
        path: `f${index}`,
        oldText,
        newText,
      })),
    },
    '/work',
  );
const textOf = (lines: string[]) => lines.map((line) => `${line}\n`).join('');
const numbered = (length: number, word = 'line') =>
  Array.from({ length }, (_, index) => `${word} ${index + 1}`);

test('changes that are far apart in a file of megabytes are shown at their lines', () => {
  const lines = numbered(200_000);
  const changed = lines.with(149_999, 'changed').toSpliced(1, 0, 'added');
  expect(entryOf([textOf(lines), textOf(changed)])).toMatchObject({
    format: 'diff',
    truncated: false,
    text: [
      ...['--- f0', '+++ f0', '@@ -1,4 +1,5 @@', ' line 1', '+added', ' line 2', ' line 3', ' line 4'],
      ...['@@ -149997,7 +149998,7 @@', ' line 149997', ' line 149998', ' line 149999', '-line 150000'],
      ...['+changed', ' line 150001', ' line 150002', ' line 150003'],
    ].join('\n'),
  });
});

test('a diff that is not marked as cut gives exactly the new text, and any other applies', () => {
  const edit = fc.tuple(fc.nat(3_000), fc.nat(30), fc.nat(30));
  fc.assert(
    fc.property(fc.constantFrom(2, 7, 5_000), fc.array(edit, { maxLength: 8 }), (kinds, edits) => {
      const lines = Array.from({ length: 3_000 }, (_, index) => `line ${index % kinds}`);
      const changed = edits.reduce(
        (sofar, [at, removed, added]) => sofar.toSpliced(at, removed, ...numbered(added, 'new')),
        lines,
      );
      const { text, truncated, format } = entryOf([textOf(lines), textOf(changed)]);
      expect(format).toBe('diff');
      const patched = applyPatch(textOf(lines), `${text}\n`);
      if (truncated) expect(patched).toBeTypeOf('string');
      else expect(patched).toBe(textOf(changed));
    }),
    { seed: 1, numRuns: 150 },
  );
});

test('a block of 390 lines that is put into a long file is shown whole', () => {
  const lines = numbered(5_000);
  const after = textOf(lines.toSpliced(100, 0, ...numbered(390, 'new')));
  const { text, truncated } = entryOf([textOf(lines), after]);
  expect([truncated, applyPatch(textOf(lines), `${text}\n`)]).toEqual([false, after]);
});

test('an edit of more than is kept says so, and one that is all different is named', () => {
  const lines = numbered(50_000);
  const scattered = textOf(lines.map((line, index) => (index % 1_000 === 500 ? 'changed' : line)));
  const entry = entryOf(...Array(20).fill([textOf(lines), scattered]));
  expect(entry).toMatchObject({ format: 'diff', truncated: true });
  expect(entry.text).toContain('@@ -498,7 +498,7 @@\n');
  expect(entryOf([textOf(lines), textOf(numbered(50_000, 'new'))])).toEqual({
    type: 'call',
    tool: 'edit',
    text: 'Edit f0',
    truncated: true,
  });
});
