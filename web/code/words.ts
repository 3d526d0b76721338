import { diffArrays } from 'diff';

const LETTERS = String.raw`(?:(?!\p{Ideo})[\p{L}\p{N}\p{M}\p{Cf}_]){1,200}`;
const SYMBOLS = String.raw`[^\p{ASCII}\p{L}\p{N}⟨]+`;
const WORD = new RegExp(String.raw`⟨U\+\w{4,6}⟩|${LETTERS}|${SYMBOLS}| +|[^][\p{M}\p{Cf}]*`, 'gu');

/** The pieces that a text may be coloured in. None parts a mark, an emoji or letters that join. */
export const wordsIn = (text: string): string[] => text.match(WORD) ?? [];

const MOST_EDITS = 60;
const isBlank = (word = '') => word.trim() === '';

/** The share of two lines that is in words which both have, from 0 to 1. */
export function likeness(one: string[], other: string[]) {
  const size = (words: string[]) => words.reduce((sum, word) => sum + word.trim().length, 0);
  const shared = (words: string[], among: Set<string>) => size(words.filter((word) => among.has(word)));
  const total = size(one) + size(other);
  return total ? (shared(one, new Set(other)) + shared(other, new Set(one))) / total : 1;
}

/** For each UTF-16 unit of the two lines, whether it changed. Undefined where too much did to be worth marking. */
export function changedWords(before: string[], after: string[]) {
  const parts = diffArrays(before, after, { maxEditLength: MOST_EDITS });
  if (!parts) return undefined;
  const side = (words: string[], other: 'added' | 'removed') =>
    parts
      .flatMap((part) => (part[other] ? [] : part.value.map(() => part.added || part.removed)))
      // The space between two changed words belongs to the change.
      .map((changed, at, all) => changed || (isBlank(words[at]) && !!all[at - 1] && !!all[at + 1]))
      .flatMap((changed, at): boolean[] => new Array(words[at]?.length).fill(changed));
  return { removed: side(before, 'added'), added: side(after, 'removed') };
}
