import { TranscriptEntry } from '#protocol/transcript.ts';

export interface Folded {
  entry: TranscriptEntry;
  /** What a `call` came back with. */
  result?: TranscriptEntry;
  /** Why a `call` has none, such as a denial. */
  note?: TranscriptEntry;
}

const KNOWN_TYPES = new Set<string>(TranscriptEntry.shape.type.options);

/** Puts each result or note with its call. One whose call is missing, or already has a result, stands alone. Of a turn's plans, the last is shown. */
export function fold(entries: readonly TranscriptEntry[]): Folded[] {
  const rows: Folded[] = [];
  const calls = new Map<string | null, Folded>();
  let plan: Folded | undefined;
  for (const entry of entries) {
    if (!KNOWN_TYPES.has(entry.type)) continue;
    if (entry.type === 'user') plan = undefined;
    if (entry.type === 'plan' && plan) rows.splice(rows.lastIndexOf(plan), 1);
    const call = calls.get(entry.parentId);
    if (call && !call.result && (entry.type === 'result' || entry.type === 'note')) {
      call[entry.type] = entry;
      continue;
    }
    const row = { entry };
    rows.push(row);
    if (entry.type === 'plan') plan = row;
    if (entry.type === 'call') calls.set(entry.id, row);
  }
  return rows;
}
