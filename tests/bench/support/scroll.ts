import { openInbox } from './browser.ts';
import type { BenchRelay } from './relay.ts';

const PAGES = 10;
const [ROUNDS, FRAMES] = [5, 60];
const PIXELS_PER_FRAME = 40;

/** Runs in the page. */
async function frameGaps([frames, step]: number[]) {
  const gaps: number[] = [];
  for (let last = await new Promise(requestAnimationFrame); gaps.length < frames; ) {
    scrollBy({ top: step, behavior: 'instant' });
    const now = await new Promise(requestAnimationFrame);
    gaps.push(now - last);
    last = now;
  }
  return gaps;
}

/** The gaps between frames while the inbox scrolls, once "Show more" has made it long. */
export async function scrollInbox(relay: BenchRelay) {
  const { context, page } = await openInbox(relay);
  for (let shown = 1; shown < PAGES; shown++) await page.getByText(/^Show more/).dispatchEvent('click');
  const cards = await page.locator('article').count();
  // New cards slide in, and ignore taps for a moment.
  await page.waitForTimeout(1_500);
  const [scrolling, still] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    scrolling.push(...(await page.evaluate(frameGaps, [FRAMES, PIXELS_PER_FRAME])));
    still.push(...(await page.evaluate(frameGaps, [FRAMES, 0])));
  }
  if ((await page.evaluate('scrollY')) < (ROUNDS * FRAMES * PIXELS_PER_FRAME) / 2)
    throw new Error('The inbox did not scroll.');
  await context.close();
  return { cards, scrolling, still };
}
