import { useLayoutEffect, useRef } from 'preact/hooks';

const SLACK_PX = 48;

/** Opens the page at its end, and keeps it there for as long as the reader leaves it there. */
export function useFollow() {
  const following = useRef(true);

  useLayoutEffect(() => {
    const page = document.documentElement;
    let lastTop = 0;
    const keepUp = () => {
      scrollTo(0, page.scrollHeight);
      lastTop = scrollY;
    };
    const notePlace = () => {
      const atEnd = page.scrollHeight - scrollY - innerHeight <= SLACK_PX;
      // Content can grow between a scroll and its event, so only a move upwards means the reader left.
      following.current = atEnd || (following.current && scrollY >= lastTop);
      lastTop = scrollY;
    };
    // What the reader unfolds must stay under their finger.
    const holdStill = ({ target }: Event) => {
      if (target instanceof Element && target.closest('summary')) following.current = false;
    };
    const sizes = new ResizeObserver(() => (following.current ? keepUp() : notePlace()));
    sizes.observe(document.body);
    addEventListener('scroll', notePlace);
    addEventListener('click', holdStill);
    return () => {
      sizes.disconnect();
      removeEventListener('scroll', notePlace);
      removeEventListener('click', holdStill);
    };
  }, []);

  return following;
}
