import { useState } from 'preact/hooks';
import { count } from '../text/words.ts';

const PAGE_SIZE = 30;

/** The start of a long list and a button for more. The item at index `reach` is always included. */
export function usePaging<T>(items: readonly T[], reach = 0) {
  const [asked, setAsked] = useState(PAGE_SIZE);
  const size = Math.max(asked, reach + 1);
  const left = items.length - size;
  return {
    shown: items.slice(0, size),
    more: left > 0 && (
      <button type="button" class="button" onClick={() => setAsked(size + PAGE_SIZE)}>
        Show more ({count(left)} left)
      </button>
    ),
  };
}
