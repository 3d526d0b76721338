import { parseStored } from '../store/stored-json.ts';
import type { Entry } from './entry.ts';

export type EntryRow = Omit<Entry, 'content'> & { seq: number; content: string; searchText: string };

const SEARCHED_CHARS = 4_000;

/** SQLite folds only ASCII, so text is folded here, both when it is stored and when it is looked for. */
export const fold = (text: string) => text.normalize('NFKC').toLowerCase();

export function toRow(entry: Entry): Omit<EntryRow, 'seq'> {
  const { content, boxId, status, answeredBy, reason } = entry;
  const texts = [boxId, status, answeredBy, reason, content.title, content.detail, ...content.preview];
  const searchText = fold(
    texts
      .map((text) => text?.slice(0, SEARCHED_CHARS))
      .join('\n')
      .slice(0, SEARCHED_CHARS),
  );
  return { ...entry, content: JSON.stringify(content), searchText };
}

export const fromRow = ({ seq: _seq, searchText: _searchText, content, ...row }: EntryRow): Entry => ({
  ...row,
  content: parseStored(content),
});
