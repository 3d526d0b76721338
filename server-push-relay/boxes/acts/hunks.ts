import { setImmediate as nextTurn } from 'node:timers/promises';
import type { ArrayChange } from 'diff';
import { uncountedHeadings } from '#protocol/hunk-headings.ts';

export interface Hunks {
  text: string;
  /** Absent where it is not known how many lines change. */
  counts?: { added: number; removed: number };
}

interface Run {
  sign: ' ' | '-' | '+';
  lines: string[];
}

const CONTEXT = 3;
/** Of lines that both texts have. The search takes the square of it, and passes over the other lines. */
const MAX_EDITS = 2000;

const linesOf = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

function countOnlyIn(lines: string[], others: string[]) {
  const known = new Set(others);
  return lines.reduce((sum, line) => sum + Number(!known.has(line)), 0);
}

/** It is bounded by steps and not by the clock, so the result is the same on a busy machine. Others run between steps. */
async function search(gone: string[], come: string[]) {
  const { diffArrays } = await import('diff');
  const maxEditLength = MAX_EDITS + countOnlyIn(gone, come) + countOnlyIn(come, gone);
  await nextTurn();
  const changes = await new Promise<ArrayChange<string>[] | undefined>((callback) =>
    diffArrays(gone, come, { maxEditLength, callback }),
  );
  return changes?.map(
    ({ added, removed, value }): Run => ({ sign: added ? '+' : removed ? '-' : ' ', lines: value }),
  );
}

/** Where the search gives up, all from the first change to the last is removed and added again: longer, but as exact. */
async function compare(before: string[], after: string[]) {
  const shorter = Math.min(before.length, after.length);
  let start = 0;
  while (start < shorter && before[start] === after[start]) start++;
  let end = 0;
  while (end < shorter - start && before.at(-1 - end) === after.at(-1 - end)) end++;
  const gone = before.slice(start, before.length - end);
  const come = after.slice(start, after.length - end);

  const found = await search(gone, come);
  const middle: Run[] = found ?? [
    { sign: '-', lines: gone },
    { sign: '+', lines: come },
  ];
  const runs: Run[] = [
    { sign: ' ', lines: before.slice(0, start) },
    ...middle,
    { sign: ' ', lines: before.slice(before.length - end) },
  ];
  return { runs: runs.filter(({ lines }) => lines.length > 0), isShortest: !!found };
}

function print({ sign, lines }: Run) {
  if (lines.length === 0) return '';
  const text = sign + lines.join(sign);
  return text.endsWith('\n') ? text : `${text}\n\\ No newline at end of file\n`;
}

const count = (runs: Run[], signs: string) =>
  runs.reduce((sum, { sign, lines }) => sum + (signs.includes(sign) ? lines.length : 0), 0);

const range = (linesBefore: number, length: number) => `${linesBefore + Math.sign(length)},${length}`;

/** The hunks of a unified diff. `whole` keeps every unchanged line. */
export async function hunksOf(before: string, after: string, whole = false): Promise<Hunks> {
  const { runs, isShortest } = await compare(linesOf(before), linesOf(after));
  const end = isShortest ? '@@' : uncountedHeadings.notCompared;
  const at = { before: 0, after: 0 };
  let text = '';
  let hunk: Run[] = [];

  function close(skipped: number) {
    const [old, fresh] = [count(hunk, ' -'), count(hunk, ' +')];
    if (old + fresh > 0)
      text += `@@ -${range(at.before, old)} +${range(at.after, fresh)} ${end}\n${hunk.map(print).join('')}`;
    at.before += old + skipped;
    at.after += fresh + skipped;
  }

  for (const [index, run] of runs.entries()) {
    const trailing = index === 0 ? 0 : CONTEXT;
    const leading = index === runs.length - 1 ? 0 : CONTEXT;
    const skipped = run.lines.length - trailing - leading;
    if (whole || run.sign !== ' ' || skipped <= 0) {
      hunk.push(run);
      continue;
    }
    hunk.push({ sign: ' ', lines: run.lines.slice(0, trailing) });
    close(skipped);
    hunk = [{ sign: ' ', lines: run.lines.slice(trailing + skipped) }];
  }
  close(0);
  return { text, ...(isShortest && { counts: { added: count(runs, '+'), removed: count(runs, '-') } }) };
}

/** For a part of a file, whose line numbers are not known. */
export const headed = (hunks: Hunks, heading: string): Hunks => ({
  ...hunks,
  text: hunks.text.replace(
    /^.*/,
    hunks.counts ? heading : `${heading.slice(0, -2)}${uncountedHeadings.notCompared}`,
  ),
});
