import { clip, visibleLine } from '../../server-push-relay/protocol/text.ts';

/** An untrusted name or title, safe and short enough for a label. */
export const label = (text: string, chars = 80) => visibleLine(clip(text, chars));

/** Small whole numbers skip Intl, so that the inbox can be drawn without loading it. */
export const count = (value: number) =>
  Number.isInteger(value) && value < 1000 ? `${value}` : value.toLocaleString('en');

/** A word from a newer relay, which this build has no wording for, shown as it came. */
export const plainWord = (word: string) => label(word.replaceAll('_', ' '), 40);

/** Looks up a word that came over the wire, where `constructor` is as possible as any other. */
export const lookUp = <T>(table: Record<string, T>, word: string): T | undefined =>
  Object.hasOwn(table, word) ? table[word] : undefined;
