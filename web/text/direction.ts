import { RTL } from '#protocol/text.ts';

export type Direction = 'ltr' | 'rtl';

export const LRM = '\u200e';

const RTL_RUN = new RegExp(`[${RTL}][${RTL}\\p{M}]*`, 'gu');
const PHRASE_END = new RegExp(`[${RTL}](?![\\p{M}\\u200c\\u200d ,.:\\d-]{0,12}[${RTL}])`, 'gu');
const LATIN_EDGE = /(?<![^\s(])(?=[-./~@]{1,3}[a-z]|-\d)|(?<=[a-z])(?:\+\+|[#/])(?![^\s,.?!)])/gi;
const ENGLISH = /(?<!\S)(?:the|an?|is|are|was|has|to|of|by|for|it|and|in|on|with|you|this)(?!\S)/;

export const hasRtl = (text: string) => text.search(RTL_RUN) >= 0;

/**
 * Which way a paragraph runs, if it has words. `dir="auto"` goes by the first letter, but Hebrew sentences start
 * with "README" and English ones with a name. So words are counted, leaving out paths, addresses and acronyms.
 */
export function directionOf(text: string): Direction | undefined {
  const start = text.slice(0, 2000).replace(/⟨U\+\w+⟩/g, '');
  if (!hasRtl(start)) return /\p{L}/u.test(start) ? 'ltr' : undefined;
  if (ENGLISH.test(start.slice(0, start.search(RTL_RUN)))) return 'ltr';
  const words = start.match(/\p{L}\S*/gu) ?? [];
  const rtl = words.filter(hasRtl).length;
  const ltr = words.filter((word) => /^\p{L}[\p{Ll}\p{Lo}'’]*\P{L}*$/u.test(word) && !hasRtl(word)).length;
  return rtl > ltr || (hasRtl(words[0] ?? '') && !ENGLISH.test(start)) ? 'rtl' : 'ltr';
}

/**
 * Holds what runs against its paragraph in place. Left alone, "gave דנה 3 files" is drawn with the 3 before the
 * name, and in Hebrew `--force` and `C++` are drawn as `force--` and `++C`.
 */
export const steady = (text: string, dir?: Direction) =>
  text.replace(dir === 'rtl' ? LATIN_EDGE : PHRASE_END, `$&${LRM}`);

/** Words that keep their own direction inside an English sentence, and leave the sentence's alone. */
export const isolated = (text: string) =>
  directionOf(text) === 'rtl' ? `\u2067${steady(text, 'rtl')}\u2069` : steady(text, 'ltr');

/** A command or path with its parts in the order typed. Left alone, `cp א ב` is drawn with its two files swapped. */
export const inOrder = (text: string) => text.replace(RTL_RUN, `$&${LRM}`);
