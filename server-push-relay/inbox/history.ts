import type { GivenAnswer } from '#protocol/history.ts';
import { searchWords } from '#protocol/search.ts';
import type { Store } from '../store/store.ts';
import { parseStored } from '../store/stored-json.ts';
import type { Entry } from './entry.ts';
import { type EntryRow, fromRow } from './rows.ts';

export interface Search {
  words?: string;
  /** Only what was asked at or after this time. */
  since?: number;
  /** A `seq` from an earlier result. */
  before?: number;
  limit: number;
}

export const answersTo = (store: Store, approvalId: string): GivenAnswer[] =>
  store
    .all<GivenAnswer & { parts: string }>(
      'SELECT verdict, by, via, at, parts FROM answers WHERE approvalId = ? ORDER BY rowid',
      approvalId,
    )
    .map(({ parts, ...given }) => ({ ...given, ...parseStored<object>(parts) }));

/** Every ask with its answers, newest first. */
export function searchHistory(
  store: Store,
  { words = '', since = 0, before = Number.MAX_SAFE_INTEGER, limit }: Search,
) {
  const sql = `SELECT * FROM approvals WHERE seq < ? AND createdAt >= ? AND NOT EXISTS (
    SELECT 1 FROM json_each(?) WHERE instr(searchText, value) = 0
      AND NOT EXISTS (SELECT 1 FROM sessions WHERE sessions.boxId = approvals.boxId AND sessions.id = sessionId
        AND instr(searchKey(coalesce(record ->> 'title', '')), value))
      AND NOT EXISTS (SELECT 1 FROM boxes WHERE boxes.id = boxId AND instr(searchKey(name), value))
  ) ORDER BY seq DESC LIMIT ?`;
  const wanted = JSON.stringify(searchWords(words));
  return store.all<EntryRow>(sql, before, since, wanted, limit).map((row) => ({
    seq: row.seq,
    entry: fromRow(row),
    answers: answersTo(store, row.id),
  }));
}

/** An approval holds only its latest answer, so each is also written down where a later one cannot replace it. */
export function noteAnswer(store: Store, entry: Entry) {
  const { id, round, verdict, answeredBy, answeredVia, answeredAt, note, answers, rule } = entry;
  if (verdict === null) return;
  const sql =
    'INSERT OR IGNORE INTO answers (approvalId, round, via, verdict, by, at, parts) VALUES (?, ?, ?, ?, ?, ?, ?)';
  store.run(
    sql,
    id,
    round,
    answeredVia,
    verdict,
    answeredBy,
    answeredAt,
    JSON.stringify({ note, answers, rule }),
  );
}
