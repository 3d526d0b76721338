import { Gap } from './clipped.tsx';
import { FileName, gutterOf, isFile, Totals } from './diff-parts.tsx';
import { DiffRow } from './diff-row.tsx';
import { amount, endsOf } from './ends.ts';
import type { Row, Section } from './parse-diff.ts';

/** A diff of this many lines, with its files' names, is shown whole. */
const SHORT_LINES = 14;
const SHORT_CHARS = 500;
const END_LINES = 3;
const ROW_ROOM = { lines: 1, chars: 45 };
const FILES_BETWEEN = 2;

const worthShowing = ({ rows }: Section) => rows.filter(({ kind }) => kind !== 'header');

const diffRow = (row: Row) => <DiffRow row={row} />;

const name = (file: Section) =>
  isFile(file) && (
    <div class="diff-head">
      <FileName file={file} />
    </div>
  );

function shortRow(row: Row) {
  const { start, gap, end = [] } = endsOf([row.text], ROW_ROOM, ROW_ROOM);
  if (!gap) return diffRow(row);
  return [
    diffRow({ ...row, text: start.join('') }),
    <Gap key="gap">{gap}</Gap>,
    diffRow({ kind: row.kind, text: (/^[-+ ]/.exec(row.text)?.[0] ?? '') + end.join('') }),
  ];
}

function firstAndLast(first: Section, between: Section[], last: Section) {
  const opening = worthShowing(first);
  const start = opening.slice(0, END_LINES + 1);
  const closing = last === first ? opening.slice(start.length) : worthShowing(last);
  const end = closing.slice(-END_LINES);
  const files = between.filter(isFile);
  const named = files.length <= FILES_BETWEEN ? files : [];
  const all = new Set([first, ...between, last]);
  const lines =
    [...all].reduce((sum, part) => sum + worthShowing(part).length, 0) - start.length - end.length;
  const left = [
    files.length > named.length && amount(files.length, 'file'),
    lines > 0 && amount(lines, 'line'),
  ];
  return (
    <>
      {name(first)}
      {start.map(shortRow)}
      <Gap>{left.filter(Boolean).join(' and ')}</Gap>
      {named.map(name)}
      {last !== first && name(last)}
      {end.map(shortRow)}
    </>
  );
}

export function isShortDiff(sections: Section[]) {
  const rows = sections.flatMap(worthShowing);
  return (
    rows.length + sections.length <= SHORT_LINES &&
    rows.reduce((sum, { text }) => sum + text.length, 0) <= SHORT_CHARS
  );
}

/** What a card shows of a diff unasked: all of a short one, or else its start and its end. */
export function DiffExcerpt({ sections }: { sections: Section[] }) {
  const [first, ...between] = sections;
  const last = between.pop() ?? first;
  return (
    <div class="diff" style={gutterOf(sections)}>
      <Totals sections={sections} />
      {isShortDiff(sections) || !first || !last
        ? sections.map((section) => [name(section), worthShowing(section).map(diffRow)])
        : firstAndLast(first, between, last)}
    </div>
  );
}
