import { clip } from './clip.ts';
import { limits } from './limits.ts';

/**
 * `value` with each text cut to `chars` and each list to `limits.inlineItems`, at any depth, so that a field which is
 * added later has a bound too. It is the very same value when nothing was cut.
 */
export function bounded<Value>(value: Value, chars: number): Value {
  if (typeof value === 'string') return value.length <= chars ? value : (clip(value, chars) as Value);
  if (typeof value !== 'object' || value === null) return value;
  const given = Object.entries(value);
  const kept = given.slice(0, limits.inlineItems).map(([key, part]) => [key, bounded(part, chars)] as const);
  if (kept.length === given.length && kept.every(([, part], index) => part === given[index]?.[1]))
    return value;
  return (Array.isArray(value) ? kept.map(([, part]) => part) : Object.fromEntries(kept)) as Value;
}
