import type { RefObject } from 'preact';
import { useLayoutEffect } from 'preact/hooks';

const NEAR_END_PX = 80;

/** Opens at the end of the page and stays there as `content` grows, until the reader scrolls up. */
export function useStickToEnd(content: RefObject<HTMLElement | null>, active: boolean) {
  useLayoutEffect(() => {
    if (!active) return scrollTo(0, 0);
    const page = document.documentElement;
    let heightBefore = 0;
    const observer = new ResizeObserver(() => {
      if (scrollY + innerHeight >= heightBefore - NEAR_END_PX) scrollTo(0, page.scrollHeight);
      heightBefore = page.scrollHeight;
    });
    if (content.current) observer.observe(content.current);
    return () => observer.disconnect();
  }, [active]);
}
