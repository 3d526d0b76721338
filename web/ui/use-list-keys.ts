import { useEffect } from 'preact/hooks';
import { replaceRoute } from '../shell/route.ts';
import { useShortcuts } from './shortcuts.ts';

/** J and K move through a list that sits beside its detail. */
export function useListKeys(items: readonly { id: string }[], index: number, href: (id: string) => string) {
  const step = (by: number) => () => {
    const next = items[index + by];
    if (next) replaceRoute(href(next.id));
  };
  useShortcuts({ j: step(1), k: step(-1) });
  useEffect(() => {
    document.querySelector('.row > [aria-current]')?.scrollIntoView({ block: 'nearest' });
  }, [index]);
}
