import { prose, visible } from '#protocol/text.ts';
import { lookUp } from '../../text/words.ts';

// The full list has over 2,000 names. One that is missing here shows as it was typed.
const NAMED = {
  amp: '&',
  apos: "'",
  copy: '©',
  gt: '>',
  hellip: '…',
  larr: '←',
  lt: '<',
  mdash: '—',
  nbsp: '\u00a0',
  ndash: '–',
  quot: '"',
  rarr: '→',
  times: '×',
};

const ENTITY = /&(?:#(\d{1,7}|x[\da-f]{1,6})|([a-z]{2,8}));/gi;

function characterOf(digits: string | undefined, name: string) {
  if (digits === undefined) return lookUp(NAMED, name);
  const codePoint = Number(`0${digits}`);
  return codePoint <= 0x10ffff ? String.fromCodePoint(codePoint) : undefined;
}

/** An entity that stands as a word of its own is being talked about, as in "write & as &amp;", and so stays. */
export function decodeEntities(text: string): string {
  return text.replace(ENTITY, (typed, digits: string | undefined, name: string, index: number) => {
    const char = characterOf(digits, name);
    if (!char) return typed;
    const touches = /[\p{L}\p{N};&#/]/u.test(text.charAt(index - 1) + text.charAt(index + typed.length));
    const isFiller = typed === text && visible(char) !== char;
    return touches || isFiller ? prose(char) : typed;
  });
}
