import { setImmediate as letOthersRun } from 'node:timers/promises';
import { searchKey } from '#protocol/names.ts';
import { searchWords } from '#protocol/search.ts';
import type { Store } from '../store/store.ts';
import { jobQueue } from '../system/queue.ts';
import { answersTo } from './answers-given.ts';
import type { Entry } from './entry.ts';
import { type EntryRow, fromRow } from './rows.ts';

export interface Search {
  words?: string;
  /** Only what was asked at or after this time. */
  since?: number;
  /** A `seq` from an earlier result. */
  before?: number;
  limit: number;
  /** For a reader who may not see the title of a session from a terminal, and so must not find anything by it. */
  hidesTerminalTitles?: boolean;
}

interface Found {
  seq: number;
  entry: Entry;
  answers: ReturnType<typeof answersTo>;
}

/** How many rows are looked at, and how much of them is read, before a tap gets its turn. */
const STEP = 200;
const STEP_BYTES = 256 * 1024;
/** More would hardly narrow the candidates. */
const MOST_TRIGRAMS = 32;

const EVERY_ROW = `SELECT seq FROM approvals WHERE seq < @before ORDER BY seq DESC LIMIT ${STEP}`;

/** Open approvals are few, and leaving them out of the index keeps its cost away from an ask and its tap. */
const LIKELY_ROWS = `
  SELECT * FROM (SELECT rowid AS seq FROM search_index(@trigrams) WHERE rowid < @before ORDER BY rowid DESC LIMIT ${STEP})
  UNION SELECT * FROM (SELECT seq FROM approvals INDEXED BY approvals_by_settled
    WHERE settledAt IS NULL AND seq < @before ORDER BY seq DESC LIMIT ${STEP})
  ORDER BY seq DESC LIMIT ${STEP}`;

/** Each word is in its text, its session's title or its box's name. */
const MATCHES = `
  SELECT seq, octet_length(content) AS bytes FROM approvals
  WHERE seq IN (SELECT value FROM json_each(?)) AND createdAt >= ? AND NOT EXISTS (
    SELECT 1 FROM json_each(?) AS word WHERE instr(searchText, value ->> 'text') = 0
      AND NOT EXISTS (SELECT 1 FROM sessions
        WHERE sessions.boxId = approvals.boxId AND sessions.id = sessionId AND instr(searchTitle, value ->> 'text')
          AND (NOT ? OR coalesce(record ->> 'agent', record ->> 'ownersOnly') IS NULL))
      AND boxId NOT IN (SELECT value FROM json_each(word.value, '$.boxIds'))
  ) ORDER BY seq DESC LIMIT ?`;

/** FTS5 reads a query only as far as a NUL. */
function trigramsOf(word: string) {
  const letters = [...word];
  const all = letters.slice(2).map((_, start) => letters.slice(start, start + 3).join(''));
  return all.filter((trigram) => !trigram.includes('\0'));
}

function* readInSteps(store: Store, matches: { seq: number; bytes: number }[]) {
  let step: Found[] = [];
  let room = STEP_BYTES;
  for (const { seq, bytes } of matches) {
    if (room <= 0) {
      yield step;
      step = [];
      room = STEP_BYTES;
    }
    // It can have passed its time since it matched.
    const row = store.get<EntryRow>('SELECT * FROM approvals WHERE seq = ?', seq);
    if (row) step.push({ seq, entry: fromRow(row), answers: answersTo(store, row.id) });
    room -= bytes;
  }
  yield step;
}

/**
 * Approvals, newest first, a step at a time. The index only rules rows out, so it need not know of short words or the
 * names of boxes, and may keep a row that no longer matches.
 */
export function* searchSteps(store: Store, search: Search) {
  const boxes = store.all<{ id: string; name: string }>('SELECT id, name FROM boxes');
  const words = searchWords(search.words ?? '').map((text) => ({
    text,
    boxIds: boxes.filter(({ name }) => searchKey(name).includes(text)).map(({ id }) => id),
  }));
  const trigrams = [...new Set(words.flatMap(({ text, boxIds }) => (boxIds.length ? [] : trigramsOf(text))))]
    .slice(0, MOST_TRIGRAMS)
    .map((trigram) => `"${trigram.replaceAll('"', '""')}"`)
    .join(' ');

  let { before = Number.MAX_SAFE_INTEGER, limit: left } = search;
  while (left > 0) {
    const candidates = store
      .all<{ seq: number }>(trigrams ? LIKELY_ROWS : EVERY_ROW, { trigrams, before })
      .map(({ seq }) => seq);
    const matches = store.all<{ seq: number; bytes: number }>(
      MATCHES,
      JSON.stringify(candidates),
      search.since ?? 0,
      JSON.stringify(words),
      Number(!!search.hidesTerminalTitles),
      Math.min(left, STEP),
    );
    yield* readInSteps(store, matches);
    left -= matches.length;
    before = candidates[STEP - 1] ?? 0;
    if (before === 0) return;
  }
}

/** One step at a time, however many are searching. */
const inTurn = jobQueue(1);

/** Keeps only what `shorten` makes of each, since a whole one can be megabytes. */
export async function searchHistory<Short>(store: Store, search: Search, shorten: (found: Found) => Short) {
  const found: Short[] = [];
  const steps = searchSteps(store, search);
  for (;;) {
    const { done, value } = await inTurn(async () => {
      await letOthersRun();
      return steps.next();
    });
    if (done) return found;
    found.push(...value.map(shorten));
  }
}
