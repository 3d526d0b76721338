// Apart from text.ts, whose patterns are slow to load, since a hook needs only these.
// What is cut here is a copy: a slice would keep all of the long text in memory.

// Inside an emoji, a flag, a letter with its marks, or a CRLF.
const JOINED =
  /(?<=[\r\xad\u200c\u200d])|\u200d|[\p{M}\p{Emoji_Modifier}\u{e0020}-\u{e007f}]|(?<=(?<!\p{RI})(?:\p{RI}{2}){0,40}\p{RI})\p{RI}/uy;
const LONGEST_EMOJI = 16;

/** The start of `text` up to `end`, or a little less where that would cut through what is drawn as one. */
function cutAt(text: string, end: number) {
  for (let at = end; at >= 0 && at > end - LONGEST_EMOJI; at--) {
    JOINED.lastIndex = at;
    const inPair = (text.codePointAt(at - 1) ?? 0) > 0xffff;
    if (!inPair && !JOINED.test(text)) return text.slice(0, at);
  }
  return text.slice(0, end);
}

/** The longest start of `text` that fits in `bytes` of UTF-8, never ending inside a character. */
export function clipBytes(text: string, bytes: number): string {
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(bytes));
  return read === text.length ? text : structuredClone(cutAt(text, read));
}

/** At most `chars` code points, ending in an ellipsis when something was cut. */
export function clip(text: string, chars: number): string {
  const start = Array.from(text.slice(0, 2 * chars + 1));
  const copy = start.join('');
  return start.length <= chars ? copy : `${cutAt(copy, start.slice(0, chars - 1).join('').length)}…`;
}

export const headline = (text: string) => clip(text.trim().split('\n', 1)[0] ?? '', 160);
