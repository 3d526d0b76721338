import { searchKey } from '../protocol/names.ts';
import { searchedTexts } from '../protocol/search.ts';
import { parseStored } from '../store/stored-json.ts';
import type { Entry } from './entry.ts';

export type EntryRow = Omit<Entry, 'content'> & { seq: number; content: string; searchText: string };

const SEARCHED_CHARS = 4_000;

export function toRow(entry: Entry): Omit<EntryRow, 'seq'> {
  const { content } = entry;
  const texts = searchedTexts({ ...entry, ...content }).map((text) => text?.slice(0, SEARCHED_CHARS));
  const searchText = searchKey(texts.join('\n').slice(0, SEARCHED_CHARS));
  return { ...entry, content: JSON.stringify(content), searchText };
}

export const fromRow = ({ seq: _seq, searchText: _searchText, content, ...row }: EntryRow): Entry => ({
  ...row,
  content: parseStored(content),
});
