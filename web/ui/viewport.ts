import { signal } from '@preact/signals';

// The same width as in the style sheets.
const query = matchMedia('(min-width: 60rem)');

/** Whether a list and its detail fit side by side. */
export const wide = signal(query.matches);
query.addEventListener('change', () => {
  wide.value = query.matches;
});
