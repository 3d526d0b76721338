import { jsonOf } from '../../system/network.ts';

const MOST_LEVELS = 100;

function cutBelow(levels: number, value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (levels === 0) return '[nested too deeply for Nod to show]';
  const parts = value as Record<string, unknown>;
  for (const key of Object.keys(parts)) parts[key] = cutBelow(levels - 1, parts[key]);
  return parts;
}

/** An agent chooses its tools' input, and one value too deep to print would fail the whole list that holds it. */
export const toleJson = (text: string) => cutBelow(MOST_LEVELS, jsonOf({ text }));
