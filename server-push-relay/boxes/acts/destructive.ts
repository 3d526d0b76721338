/** A program or subcommand, and what must follow it in the same simple command. */
const DESTRUCTIVE: [RegExp, ...RegExp[]][] = [
  [/^rm$/, /^(-[a-z]*r[a-z]*|--recursive)$/i],
  [/^git$/, /^push$/, /^(-[a-z]*[fd][a-z]*|--force.*|--delete|--mirror|[+:].+)$/],
  [/^git$/, /^reset$/, /^--hard$/],
  [/^git$/, /^clean$/, /^(-[a-zA-Z]*f[a-zA-Z]*|--force)$/],
  [/^find$/, /^-delete$/],
  [/^dd$/, /^of=/],
  [/^(mkfs(\..+)?|shred|wipefs)$/],
  [/^(drop|truncate)$/i, /^(table|database|schema)$/i],
];

const READ_CHARS = 64_000;
const WORD_CHARS = 100;

function hasInOrder(words: string[], [program, ...rest]: (typeof DESTRUCTIVE)[number]) {
  let at = words.findIndex((word) => program.test(word.slice(word.lastIndexOf('/') + 1)));
  for (const next of rest) {
    if (at < 0) break;
    const from = at;
    at = words.findIndex((word, index) => index > from && next.test(word));
  }
  return at >= 0;
}

/** A hint and no guarantee: it knows a few plain spellings, and any program can destroy things. */
export const looksDestructive = (command: string) =>
  command
    .slice(0, READ_CHARS)
    .replaceAll('\\\n', ' ')
    .split(/[;&|\n]+/)
    .some((simple) => {
      const words = simple.split(/[\s'"`()\\]+/).map((word) => word.slice(0, WORD_CHARS));
      return DESTRUCTIVE.some((pattern) => hasInOrder(words, pattern));
    });
