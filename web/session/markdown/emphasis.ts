// Both are tried where the signs stand. Doubled asterisks may touch any letter that is not Latin, since Chinese has
// no spaces and Hebrew and Korean join small words on. A single one may not: `长*宽*高` is a product.
const OPENS =
  /(?<![a-z\d*/\\)])\*{2,3}(?![\s*,)])|(?<=^|[\s([—–“«，。、：；（「])(?:\*|_{1,3}|~~)(?![\s\p{M}*_~.,:;/\\)\]}=-])|(?<=^|\s)_(?=\*\*)/iuy;
const CLOSES =
  /(?<=\S)\*{2,3}(?![a-z\d])|(?<=\p{P})\*{2,3}|(?<![\s/\\(])(?:\*|_{1,3}|~~)(?![\p{L}\p{M}\p{N}(/\\]|\.\w)/iuy;

// An underscore inside a word is part of a name.
const RUNS: Record<string, RegExp> = { '*': /\*+/g, '~': /~+/g, _: /(?<![^\W_])_+|_+(?!\w)/g };

function matchAt(pattern: RegExp, text: string, index: number) {
  pattern.lastIndex = index;
  return pattern.exec(text);
}

/** The emphasis that starts at `start`, if any: how many signs it has on each side, and its whole length. */
export function emphasisIn(text: string, start: number): { size: number; length: number } | null {
  const signs = matchAt(OPENS, text, start)?.[0];
  const runs = signs && RUNS[signs.charAt(0)];
  if (!runs) return null;
  const size = signs.length;

  // Only the next run that could be its partner counts. In `**a *b***` that run closes both.
  let run = matchAt(runs, text, start + size);
  while (run && run[0].length !== size && !(size === 2 && run[0] === '***')) run = runs.exec(text);
  if (!run) return null;
  const end = run.index + run[0].length;
  if (matchAt(CLOSES, text, end - size)?.[0] !== signs) return null;

  const inside = text.slice(start + size, end - size);
  const isName = signs.startsWith('__') && /^\w+$/.test(inside);
  const isGlob = inside.startsWith('/') && /\/$|\*/.test(inside);
  const isCode = signs === '*' && /[;=]/.test(inside);
  return isName || isGlob || isCode ? null : { size, length: end - start };
}
