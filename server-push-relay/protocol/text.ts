// Controls, format characters (bidi, zero-width, tags), lone surrogates, line separators, and characters that
// draw as nothing or pass for a plain space.
const HIDDEN = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Zs}\p{Default_Ignorable_Code_Point}\u2800]/gu;

const mark = (char: string) => `⟨U+${char.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}⟩`;

/** Untrusted text with every hidden character shown as a mark. Line breaks and tabs stay. */
export function visible(text: string): string {
  return text.replace(HIDDEN, (char) => (' \n\t'.includes(char) ? char : mark(char)));
}

/** The same for a place that holds one line, where a break could push the rest out of sight. */
export function visibleLine(text: string): string {
  return visible(text).replaceAll('\n', '⏎').replaceAll('\t', '⇥');
}

export const byteLength = (text: string) => new TextEncoder().encode(text).length;

/** The longest start of `text` that fits in `bytes` of UTF-8, never ending inside a character. */
export function clipBytes(text: string, bytes: number): string {
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(bytes)).read);
}

/** At most `chars` code points, ending in an ellipsis when something was cut. */
export function clip(text: string, chars: number): string {
  const start = Array.from(text.slice(0, 2 * chars + 1));
  return start.length <= chars ? text : `${start.slice(0, chars - 1).join('')}…`;
}
