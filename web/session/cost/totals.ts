import { type Figure, UNKNOWN, whole } from './figures.ts';

export interface Total {
  /** Null when no part is known. */
  sum: Figure;
  unknownParts: number;
  parts: number;
}

export function totalOf(figures: readonly Figure[]): Total {
  const known = figures.filter((figure) => figure !== null);
  return {
    sum: known.length > 0 ? known.reduce((sum, figure) => sum + figure) : null,
    unknownParts: figures.length - known.length,
    parts: figures.length,
  };
}

export function totalText({ sum, unknownParts }: Total, format: (value: Figure) => string): string {
  if (sum === null) return UNKNOWN;
  return unknownParts > 0 ? `at least ${format(sum)}` : format(sum);
}

/** For a total over turns: how many of them it leaves out, if it counts any. */
export function turnsLeftOut({ sum, unknownParts, parts }: Total): string | undefined {
  if (sum === null || unknownParts === 0) return undefined;
  return `${whole(unknownParts)} of ${whole(parts)} turns unknown`;
}
