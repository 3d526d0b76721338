import { describe, expect, test } from 'vitest';
import { visibleCode } from '#protocol/text.ts';
import { keptWhy } from '../../server-push-relay/inbox/why.ts';
import { excerptOf } from '../../web/approval/excerpt.ts';
import { excerptOfDiff } from '../../web/approval/reader/changes.ts';
import { endsOf, shortenedOf } from '../../web/approval/reader/ends.ts';
import { markdownEnds } from '../../web/approval/reader/markdown-ends.ts';
import { parseDiff } from '../../web/approval/reader/parse-diff.ts';
import { plainLines } from '../../web/approval/reader/text-view.tsx';
import { formatMarkdown } from '../../web/session/markdown/format.tsx';
import { Prose } from '../../web/text/prose.tsx';
import { piecesOf, textOf } from '../support/drawn.ts';

const numbered = (count: number, start: string) =>
  Array.from({ length: count }, (_, at) => `${start}${at + 1}`);

describe('the excerpt of a diff', () => {
  const file = (name: string, rows: string[]) => {
    const without = (sign: string) => rows.filter((row) => row[0] !== sign).length;
    return [
      `--- a/${name}`,
      `+++ b/${name}`,
      `@@ -1,${without('+')} +1,${without('-')} @@`,
      ...rows,
      '',
    ].join('\n');
  };
  const context = numbered(3, ' same ');
  function excerpt(diff: string) {
    const { files, gap } = excerptOfDiff(parseDiff(diff));
    return { rows: files.map(({ rows, parts }) => rows.map((row, at) => (parts?.[at] ?? row).text)), gap };
  }

  test('is its changed lines, not the context around them', () => {
    expect(excerpt(file('a', [...context, '-old', ...numbered(20, '+new '), ...context]))).toEqual({
      rows: [['-old', ...numbered(7, '+new ')]],
      gap: '13 changed lines',
    });
  });

  test('has both sides of a rewrite, and a share for each of the first files', () => {
    const rewrite = [...numbered(9, '-old '), ...numbered(9, '+new ')];
    expect(excerpt(['a', 'b', 'c', 'd', 'e'].map((name) => file(name, rewrite)).join(''))).toEqual({
      rows: Array(4).fill(['-old 1', '+new 1']),
      gap: '1 file and 82 changed lines',
    });
  });

  test('never shows a replaced line as only removed', () => {
    const rows = [...numbered(7, '+new '), ...context, '-old', '+better', ...context];
    expect(excerpt(file('a', rows))).toEqual({ rows: [numbered(7, '+new ')], gap: '2 changed lines' });
  });

  test('shows a long line where it changed, with no gap for the rest', () => {
    const long = (word: string) => `${'before '.repeat(40)}${word}${' after'.repeat(40)}`;
    const { rows, gap } = excerpt(file('a', [`-${long('cat')}`, `+${long('dog')}`]));
    expect(rows).toEqual([
      [expect.stringMatching(/^-….* cat .*…$/), expect.stringMatching(/^\+….* dog .*…$/)],
    ]);
    expect(gap).toBe('');
  });

  test('of a word diff is its lines with changed words', () => {
    const rows = [...numbered(20, 'same '), 'a [-cat-]{+dog+}'];
    const diff = `diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1,21 +1,21 @@\n${rows.join('\n')}\n`;
    expect(excerpt(diff)).toEqual({ rows: [['a [-cat-]{+dog+}']], gap: 'Other text' });
  });

  test('keeps a change of mode, and says when there is text outside the files', () => {
    const mode = 'diff --git a/a b/a\nold mode 100644\nnew mode 100755\n';
    const { rows, gap } = excerpt(`Subject\n${mode}${file('a', numbered(20, '+'))}`);
    expect(rows[0]).toContain('new mode 100755');
    expect(gap).toBe('12 changed lines and other text');
  });
});

test('a few characters are shown rather than counted', () => {
  const room = { lines: 1, chars: 100 };
  expect(endsOf(['x'.repeat(202)], room, room)).toEqual({ start: ['x'.repeat(202)] });
  expect(endsOf(['x'.repeat(300)], room, room).gap).toBe('102 characters');
});

test('the lines of a command count, so that none can push its end out of sight', () => {
  const command = `cat <<E${'\n'.repeat(60)}E\nrm x`;
  const approval = { title: 'Run', subject: command, detail: command, preview: [`$ ${command}`], risks: [] };
  expect(excerptOf(approval).shortened).toBe(true);
  expect(shortenedOf(approval).preview).toMatchObject({ gap: '54 lines', end: ['', '', 'E', 'rm x'] });
});

describe('the ends of a plan', () => {
  const heading = ['| File | Change |', '|---|---|'];
  const rows = numbered(20, '| a | change ').map((row) => `${row} |`);
  const room = { lines: 4, chars: 300 };
  const ends = (lines: string[]) => markdownEnds(lines, endsOf(lines, room, room));

  test('are both tables where they cut one', () => {
    expect(ends(['# Plan', '', '', ...heading, ...rows])).toEqual({
      start: ['# Plan', '', '', ...heading, ...rows.slice(0, 2)],
      gap: '14 lines',
      end: [...heading, ...rows.slice(-4)],
    });
  });

  test('take in a heading that was just left out', () => {
    const table = [...heading, ...rows.slice(0, 3)];
    expect(ends([...numbered(10, 'Step '), '', ...table])).toMatchObject({ gap: '7 lines', end: table });
  });

  test('open a block of code again', () => {
    expect(ends(['```sh', ...numbered(20, '# '), '```']).end).toEqual([
      '```sh',
      '# 18',
      '# 19',
      '# 20',
      '```',
    ]);
  });
});

test('a diff leaves whole emoji alone, and marks all else that hides', () => {
  const emoji = '⚠\ufe0f 👩🏽\u200d💻 1\ufe0f\u20e3 ❤\ufe0f\u200d🔥';
  expect(visibleCode(emoji)).toBe(emoji);
  expect(visibleCode('a\ufe0f ⚠\ufe0f\ufe0f 👩\u200d x\u202e فایل\u200cها\u00a0\r')).toBe(
    'a⟨U+FE0F⟩ ⚠\ufe0f⟨U+FE0F⟩ 👩⟨U+200D⟩ x⟨U+202E⟩ فایل⟨U+200C⟩ها⟨U+00A0⟩⟨U+000D⟩',
  );
});

test('a text runs each line its own way and keeps Persian whole, unless it was given as a diff', () => {
  const lines = ['Careful:', 'אל תמחק את הקבצים', 'فایل\u200cها \u202e'];
  expect(piecesOf(plainLines(lines))).toMatchObject([
    { dir: 'ltr', text: 'Careful:\n' },
    { dir: 'rtl', text: 'אל תמחק את הקבצים\nفایل\u200cها ⟨U+202E⟩\n' },
  ]);
  expect(textOf(plainLines(lines, true))).toContain('فایل⟨U+200C⟩ها');
});

describe('columns', () => {
  const columnsIn = (node) =>
    piecesOf(node)
      .filter((piece) => piece.class?.includes('columns'))
      .map(({ text }) => text.trimEnd());
  const table = 'NAME    READY\n  web   1/1\nworkers 0/1';

  test.each([table, 'a\t1\nbb\t2', '+---+\n| a |\n+---+', 'src\n├── a\n└── b'])('are kept in %j', (text) => {
    const said = `These are down:\n${text}\nRestart them?`;
    expect(columnsIn(Prose({ text: said }))).toEqual([text]);
    expect(textOf(Prose({ text: said }))).toBe(said);
    expect(columnsIn(plainLines(said.split('\n')))).toEqual([text]);
    expect(columnsIn(formatMarkdown(`Down:\n\n${table}`))).toEqual([table]);
  });

  test('survive in the agent’s reason', () => {
    expect(keptWhy({ lastWords: `Down:\n\n${table}` }).lastWords).toBe(`Down:\n${table}`);
  });

  test.each([
    'One.  Two.\nThree.  Four.',
    'A slip  of the thumb\nand no more',
    '- a\n  - b\n  - c',
    `Fine  a${' '.repeat(80)}and drop it\nb  c`,
  ])('are not seen in %j, which wraps', (text) => expect(columnsIn(Prose({ text }))).toEqual([]));
});
