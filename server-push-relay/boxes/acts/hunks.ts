export interface Hunks {
  text: string;
  added: number;
  removed: number;
}

interface Run {
  sign: ' ' | '-' | '+';
  lines: string[];
}

const CONTEXT = 3;
const MAX_EDITS = 600;
const MAX_COMPARISONS = 4_000_000;

const linesOf = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

/**
 * The search is bounded by steps and not by the clock, so the result is the same on a busy machine. Past the bound,
 * all from the first change to the last is removed and added again, which is longer but as exact.
 */
async function compare(before: string[], after: string[]): Promise<Run[]> {
  const shorter = Math.min(before.length, after.length);
  let start = 0;
  while (start < shorter && before[start] === after[start]) start++;
  let end = 0;
  while (end < shorter - start && before.at(-1 - end) === after.at(-1 - end)) end++;
  const gone = before.slice(start, before.length - end);
  const come = after.slice(start, after.length - end);

  const { diffArrays } = await import('diff');
  const maxEditLength = Math.min(MAX_EDITS, Math.ceil(MAX_COMPARISONS / (gone.length + come.length)));
  const middle = diffArrays(gone, come, { maxEditLength })?.map(
    ({ added, removed, value }): Run => ({ sign: added ? '+' : removed ? '-' : ' ', lines: value }),
  ) ?? [
    { sign: '-', lines: gone },
    { sign: '+', lines: come },
  ];
  const runs: Run[] = [
    { sign: ' ', lines: before.slice(0, start) },
    ...middle,
    { sign: ' ', lines: before.slice(before.length - end) },
  ];
  return runs.filter(({ lines }) => lines.length > 0);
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
  const runs = await compare(linesOf(before), linesOf(after));
  const at = { before: 0, after: 0 };
  let text = '';
  let hunk: Run[] = [];

  function close(skipped: number) {
    const [old, fresh] = [count(hunk, ' -'), count(hunk, ' +')];
    if (old + fresh > 0)
      text += `@@ -${range(at.before, old)} +${range(at.after, fresh)} @@\n${hunk.map(print).join('')}`;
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
  return { text, added: count(runs, '+'), removed: count(runs, '-') };
}
