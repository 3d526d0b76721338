import { hash } from 'node:crypto';

/** Random choices that follow from `seed`. */
export function createDice(seed: string) {
  let rolls = 0;
  const roll = () => hash('sha256', `${seed} ${rolls++}`, 'buffer').readUInt32BE() / 2 ** 32;
  const below = (limit: number) => Math.floor(roll() * limit);
  return {
    below,
    chance: (probability: number) => roll() < probability,
    pick: (items) => items[below(items.length)],
    /** One key of `table`, whose values each start with a weight. */
    weighted(table: Record<string, [number, ...unknown[]]>) {
      const entries = Object.entries(table);
      let left = roll() * entries.reduce((sum, [, [weight]]) => sum + weight, 0);
      return entries.find(([, [weight]]) => (left -= weight) < 0)[0];
    },
  };
}
