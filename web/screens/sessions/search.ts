import { searchKey } from '#protocol/names.ts';
import { searchWords } from '#protocol/search.ts';

/** Tests whether every word of `query` is somewhere in the texts, whatever the order, case or accents. */
export function matcher(query: string) {
  const words = searchWords(query);
  return (texts: (string | null | undefined)[]) => {
    if (!words.length) return true;
    const whole = searchKey(texts.join('\n'));
    return words.every((word) => whole.includes(word));
  };
}
