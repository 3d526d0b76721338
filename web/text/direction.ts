import { RTL } from '../../server-push-relay/protocol/text.ts';

const RTL_RUN = new RegExp(`[${RTL}][${RTL}\\p{M}]*`, 'gu');
const ENGLISH = /\b(?:the|an?|is|are|was|has|to|of|by|for|it|and|in|on|with|you|this)\b/;

export const hasRtl = (text: string) => text.search(RTL_RUN) >= 0;

/**
 * Which way a paragraph runs, if it has words. `dir="auto"` goes by the first letter, but Hebrew sentences start
 * with "README" and English ones with a name. So words are counted, leaving out paths, addresses and acronyms.
 */
export function directionOf(text: string): 'ltr' | 'rtl' | undefined {
  const start = text.slice(0, 2000).replace(/⟨U\+\w+⟩/g, '');
  if (!hasRtl(start)) return /\p{L}/u.test(start) ? 'ltr' : undefined;
  const words = start.match(/\p{L}\S*/gu) ?? [];
  const rtl = words.filter(hasRtl).length;
  const ltr = words.filter((word) => /^\p{L}[\p{Ll}\p{Lo}'’]*\P{L}*$/u.test(word) && !hasRtl(word)).length;
  return rtl > ltr || (hasRtl(words[0] ?? '') && !ENGLISH.test(start)) ? 'rtl' : 'ltr';
}

/** Words that keep their own direction inside a sentence, and leave the sentence's alone. */
export const isolated = (text: string) =>
  hasRtl(text) ? `${directionOf(text) === 'rtl' ? '\u2067' : '\u2066'}${text}\u2069` : text;

/** A command or path with its parts in the order typed. Left alone, `cp א ב` is drawn with its two files swapped. */
export const inOrder = (text: string) => text.replace(RTL_RUN, '$&\u200e');
