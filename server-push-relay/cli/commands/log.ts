import { once } from 'node:events';
import { Command, InvalidArgumentError, Option } from 'commander';
import type { HistoryItem } from '#protocol/history.ts';
import { asApproval, describeOutcome } from '#protocol/outcome.ts';
import { clip, isProse, prose, visible } from '#protocol/text.ts';
import { toldOf } from '../../boxes/desk/choices.ts';
import { searchSteps } from '../../inbox/search.ts';
import { wholeView } from '../../inbox/views.ts';
import type { Store } from '../../store/store.ts';
import { count, dataOption } from '../options.ts';
import { printTable, safeJson, when } from '../print.ts';

interface Flags {
  data: string;
  since?: number;
  limit?: number;
  json?: boolean;
  csv?: boolean;
}

const TABLE_ROWS = 50;

function moment(text: string): number {
  const typed = text.trim();
  const [, amount, unit] = /^(\d+)\s*([hd])$/.exec(typed.toLowerCase()) ?? [];
  if (amount) return Date.now() - Number(amount) * (unit === 'h' ? 1 : 24) * 3_600_000;
  // A date alone would be read as UTC, and people mean their own midnight.
  const at = /^\d{4}-\d\d-\d\d/.test(typed)
    ? Date.parse(typed.length === 10 ? `${typed}T00:00` : typed)
    : Number.NaN;
  if (Number.isNaN(at))
    throw new InvalidArgumentError('Use a span such as 12h or 7d, or a date as year-month-day.');
  return at;
}

function* items(
  store: Store,
  words: string,
  since: number | undefined,
  most: number,
): Generator<HistoryItem> {
  for (const step of searchSteps(store, { words, since, limit: most }))
    for (const { entry, answers } of step) yield { ...wholeView(entry, false), answers };
}

const iso = (at: number | null) => (at === null ? null : new Date(at).toISOString());

/** The table and the CSV mark as for prose, which is too lenient for a command. */
const exact = (item: HistoryItem, text: string) => (isProse(item) ? text : visible(text));

/** The chosen labels and the words, a line for each question. */
function chosen(item: HistoryItem): string {
  const { questions = [] } = item;
  const lines = toldOf(asApproval(item), questions).answers.map(({ questionId, choices, text }) => {
    const parts = [...choices, ...(text ? [text] : [])].join(', ');
    const asked = questions.find(({ id }) => id === questionId)?.text ?? '';
    return questions.length > 1 ? `${clip(asked, 60)} ${parts}` : parts;
  });
  return lines.join('\n');
}

const said = (item: HistoryItem) =>
  [chosen(item), item.note && `Note: ${item.note}`, item.rule && `Rule: ${item.rule.label}`]
    .filter(Boolean)
    .join(' · ');

const columns: Record<string, (item: HistoryItem) => string | null> = {
  id: ({ id }) => id,
  asked_at: ({ createdAt }) => iso(createdAt),
  box: ({ boxId }) => boxId,
  session: ({ sessionId }) => sessionId,
  title: (item) => exact(item, item.title),
  cents: ({ spend }) => (spend ? String(spend.cents) : null),
  status: ({ status }) => status,
  answered_by: ({ answeredBy }) => answeredBy,
  answered_at: ({ answeredAt }) => iso(answeredAt),
  answered_via: ({ answeredVia }) => answeredVia,
  reason: ({ reason }) => reason,
  all_answers: ({ answers }) =>
    answers
      .map(({ verdict, by, via, at }) => `${verdict} by ${by ?? 'unknown'} via ${via} at ${iso(at)}`)
      .join('\n'),
  // A spreadsheet cell holds 32,767 characters. The JSON has the whole text.
  detail: (item) => exact(item, clip(item.detail, 3_000)),
  note: ({ note }) => note ?? null,
  chosen: (item) => clip(chosen(item), 8_000),
  rule: ({ rule }) => (rule ? visible(rule.label) : null),
  link: ({ link }) => link ?? null,
  // Beside a body, the detail does not repeat it.
  question: (item) => (item.format && item.subject ? exact(item, clip(item.subject, 3_000)) : null),
};

async function write(text: string) {
  if (!process.stdout.write(text)) await once(process.stdout, 'drain');
}

async function print(store: Store, words: string, { since, limit, json, csv }: Flags) {
  const found = items(store, words, since, limit ?? (json || csv ? Number.POSITIVE_INFINITY : TABLE_ROWS));
  if (json) {
    let separator = '';
    await write('[');
    for (const item of found) {
      await write(`${separator}\n${safeJson(item)}`);
      separator = ',';
    }
    return write('\n]\n');
  }
  if (csv) {
    // Without the byte-order mark, Excel reads UTF-8 as its own legacy encoding.
    await write(`\uFEFF${csvLine(Object.keys(columns))}`);
    for (const item of found) await write(csvLine(Object.values(columns).map((column) => column(item))));
    return;
  }
  const rows = Array.from(found, (item) => [
    when(item.createdAt),
    item.boxId,
    describeOutcome(asApproval(item)),
    item.answeredVia ?? '',
    exact(item, clip(item.title, 70)),
    clip(said(item), 70),
  ]);
  const hasAnswers = rows.some((row) => row.at(-1));
  if (rows.length === 0) console.log('Nothing found.');
  else printTable(['ASKED', 'BOX', 'OUTCOME', 'VIA', 'WHAT', hasAnswers ? 'ANSWER' : ''], rows);
}

export const logCommand = () =>
  new Command('log')
    .description('print every ask, answer and notice, newest first; the relay need not be running')
    .argument('[words...]', 'show only what has all of these')
    .option('--since <when>', 'such as 12h, 7d or 2027-01-31', moment)
    .option('--limit <count>', `how many (default: ${TABLE_ROWS} in the table, all in JSON and CSV)`, count)
    .option('--json', 'print a JSON array')
    .addOption(new Option('--csv', 'print CSV that is safe to open in a spreadsheet').conflicts('json'))
    .addOption(dataOption())
    .action(async (words: string[], flags: Flags) => {
      // As in "nod log | head".
      process.stdout.on('error', (error: NodeJS.ErrnoException) =>
        process.exit(error.code === 'EPIPE' ? 0 : 2),
      );
      const { readDatabase } = await import('../../store/reading.ts');
      await readDatabase(flags.data, (store) => print(store, words.join(' '), flags));
    });

/** A spreadsheet runs a cell that starts like a formula, even a quoted one, unless an apostrophe comes first. */
function cell(value: string | null): string {
  const text = prose(value ?? '').replace(/^(?=\s*[=+\-@＝＋－＠]|\t)/, "'");
  // Where the list separator is a semicolon, a spreadsheet splits a line there, whatever the quotes say.
  return `"${text.replace(/([;\t\n]["\s]*)(?=[=+\-@])/g, "$1'").replaceAll('"', '""')}"`;
}

export const csvLine = (values: (string | null)[]) => `${values.map(cell).join(',')}\r\n`;
