import { setTimeout as pause } from 'node:timers/promises';
import { p95, type Row, spread, times } from './figures.ts';

const WARM_UP = 20;
const REST_MS = 40;

/** Taken in turns, so that a busy moment on the machine falls on all alike. */
export async function inTurns(count: number, ...timers: ((text: string) => Promise<number>)[]) {
  const samples = timers.map((): number[] => []);
  for (let round = -WARM_UP; round < count; round++) {
    for (const [index, time] of timers.entries()) {
      await pause(REST_MS);
      const took = await time(`step${round}.${index};`);
      if (round >= 0) samples[index].push(took);
    }
  }
  return samples;
}

export function compared(
  measure: string,
  samples: number[],
  against: string,
  baseline: number[],
  most: number,
): Row[] {
  const ratio = p95(samples) / p95(baseline);
  return [
    {
      measure,
      value: `${spread(samples)}; ${times(ratio)}`,
      target: `p95 ≤ ${most}× the next row`,
      holds: ratio <= most,
    },
    { measure: `  ${against}`, value: spread(baseline) },
  ];
}
