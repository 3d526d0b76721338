import { useEffect } from 'preact/hooks';
import { replaceRoute } from '../shell/route.ts';
import { useShortcuts } from './use-shortcuts.ts';

/** J and K move through a list, also with Shift still down from an answer. */
export function useListKeys(
  items: readonly { id: string }[],
  index: number,
  href: (id: string) => string,
  choose = (id: string) => replaceRoute(href(id)),
) {
  const step = (by: number) => () => {
    const next = items[index + by];
    if (next) choose(next.id);
  };
  useShortcuts({ j: step(1), k: step(-1), 'Shift+j': step(1), 'Shift+k': step(-1) });
  useEffect(() => {
    document.querySelector('.row > [aria-current]')?.scrollIntoView({ block: 'nearest' });
  }, [items[index]?.id]);
}
