import { openInbox } from './browser.ts';
import type { BenchRelay } from './relay.ts';

const PAGES = 10;
const FRAMES = 300;
const PIXELS_PER_FRAME = 40;

/** The gaps between frames while the inbox scrolls, once "Show more" has made it long. */
export async function scrollInbox(relay: BenchRelay) {
  const { context, page } = await openInbox(relay);
  for (let shown = 1; shown < PAGES; shown++) await page.getByText(/^Show more/).dispatchEvent('click');
  const cards = await page.locator('article').count();
  // New cards slide in, and ignore taps for a moment.
  await page.waitForTimeout(1_500);
  const gaps = await page.evaluate(
    async ([frames, step]) => {
      let scroller: Element = document.querySelector('article');
      while (scroller && !/auto|scroll/.test(getComputedStyle(scroller).overflowY))
        scroller = scroller.parentElement;
      scroller ??= document.scrollingElement;
      const gaps: number[] = [];
      for (let last = await new Promise(requestAnimationFrame); gaps.length < frames; ) {
        scroller.scrollBy({ top: step, behavior: 'instant' });
        const now = await new Promise(requestAnimationFrame);
        gaps.push(now - last);
        last = now;
      }
      if (scroller.scrollTop < (frames * step) / 2) throw new Error('The inbox did not scroll.');
      return gaps;
    },
    [FRAMES, PIXELS_PER_FRAME],
  );
  await context.close();
  return { cards, gaps };
}
