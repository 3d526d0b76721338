const fold = (text: string) => text.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();

/** Tests whether every word of `query` is somewhere in the texts, whatever the order, case or accents. */
export function matcher(query: string) {
  const words = fold(query).split(/\s+/).filter(Boolean);
  return (texts: (string | null)[]) => {
    if (!words.length) return true;
    const whole = fold(texts.join('\n'));
    return words.every((word) => whole.includes(word));
  };
}
