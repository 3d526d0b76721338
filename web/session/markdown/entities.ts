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

export function decodeEntities(text: string): string {
  return text.replace(ENTITY, (typed, digits: string | undefined, name: string) => {
    if (digits === undefined) return lookUp(NAMED, name) ?? typed;
    const codePoint = Number(`0${digits}`);
    return codePoint <= 0x10ffff ? String.fromCodePoint(codePoint) : typed;
  });
}
