import { useSignal } from '@preact/signals';
import type { RefObject } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

/** Longer than it takes to see a change and stop a finger that is already on its way. */
const GUARD_MS = 600;
/** What the person asked to see needs no noticing, only that a double press be over. */
const EXPECTED_MS = 300;

/** Where an element's lower edge is in the layout, whatever the scroll position. */
function lowerEdge(element: HTMLElement) {
  let edge = element.offsetHeight;
  for (let at: Element | null = element; at instanceof HTMLElement; at = at.offsetParent)
    edge += at.offsetTop;
  return edge;
}

/** True for a moment after the card appears, moves, or `content` changes: a tap then was meant for something else. */
export function useTapGuard(card: RefObject<HTMLElement | null>, content: string, expected = false) {
  const armedFor = useSignal<string | null>(null);
  const isNew = useRef(true);

  useLayoutEffect(() => {
    const element = card.current;
    if (!element) return;
    let timer: ReturnType<typeof setTimeout> | undefined;
    let edge = lowerEdge(element);

    const holdFor = (ms: number) => {
      armedFor.value = null;
      clearTimeout(timer);
      timer = setTimeout(() => {
        armedFor.value = content;
      }, ms);
    };
    const hold = () => holdFor(GUARD_MS);
    // Nothing reports a move, but whatever pushes the card also resizes something that holds it.
    const observer = new ResizeObserver(() => {
      const before = edge;
      edge = lowerEdge(element);
      if (edge !== before) hold();
    });
    for (let at: Element | null = element; at; at = at.parentElement) observer.observe(at);
    document.addEventListener('visibilitychange', hold);
    holdFor(expected && isNew.current ? EXPECTED_MS : GUARD_MS);
    isNew.current = false;

    return () => {
      clearTimeout(timer);
      observer.disconnect();
      document.removeEventListener('visibilitychange', hold);
    };
  }, [content]);

  return armedFor.value !== content;
}
