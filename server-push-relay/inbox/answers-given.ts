import { bounded } from '#protocol/bounded.ts';
import type { GivenAnswer } from '#protocol/history.ts';
import { limits } from '#protocol/limits.ts';
import type { Store } from '../store/store.ts';
import { parseStored } from '../store/stored-json.ts';
import type { Entry } from './entry.ts';

export const answersTo = (store: Store, approvalId: string): GivenAnswer[] =>
  store
    .all<GivenAnswer & { parts: string }>(
      'SELECT verdict, by, via, at, parts FROM answers WHERE approvalId = ? ORDER BY rowid',
      approvalId,
    )
    .map(({ parts, ...given }) => ({
      ...bounded(given, limits.inlineFieldChars),
      ...parseStored<object>(parts),
    }));

/** An approval holds only its latest answer, so each is also written down where a later one cannot replace it. */
export function recordAnswer(store: Store, entry: Entry) {
  const { id, round, verdict, answeredBy, answeredVia, answeredAt, note, answers, rule, inTerminal } = entry;
  const { mode } = entry;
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
    JSON.stringify({ note, answers, mode, rule, inTerminal }),
  );
}
