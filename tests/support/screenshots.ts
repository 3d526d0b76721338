// After `npm run build`:
//   npx tsx tests/support/screenshots.ts            the README's pictures, into docs/images/
//   npx tsx tests/support/screenshots.ts --all DIR  every screen at every size, light and dark
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { chromium } from 'playwright-core';
import { chromiumFlags, chromiumPath } from './chromium.ts';
import { projectRoot } from './relay-process.ts';
import { sizes, tourScreens } from './screen-tour.ts';

const readmePictures: Record<string, string> = {
  'inbox-390-light': 'inbox',
  'spend-390-light': 'spend',
  'history-390-dark': 'history',
  'inbox-1280-dark': 'laptop',
};

const { all } = parseArgs({ options: { all: { type: 'string' } } }).values;
const folder = all ?? join(projectRoot, 'docs/images');

const browser = await chromium.launch({ executablePath: chromiumPath(), args: chromiumFlags });
/** The app shows its shortcuts where there is no touch screen, and looks for one only as it starts. */
async function takePictures(hasTouch: boolean) {
  const page = await browser.newPage({
    hasTouch,
    deviceScaleFactor: all ? 1 : 2,
    locale: 'en-US',
    permissions: ['notifications'],
  });
  await tourScreens(page, async (screen) => {
    for (const size of Object.values(sizes).filter(({ width }) => width < 1000 === hasTouch)) {
      for (const colorScheme of ['light', 'dark'] as const) {
        const view = `${screen}-${size.width}-${colorScheme}`;
        const name = all ? view : readmePictures[view];
        if (!name) continue;
        await page.setViewportSize(size);
        await page.emulateMedia({ colorScheme });
        // A new size moves the cards, and their buttons are dimmed until the tap guard lets go.
        await page.evaluate(
          () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
        );
        await page.locator('[aria-disabled=true]').last().waitFor({ state: 'detached' });
        await page.screenshot({ path: join(folder, `${name}.png`), animations: 'disabled' });
      }
    }
  });
}

try {
  for (const hasTouch of [true, false]) await takePictures(hasTouch);
} finally {
  await browser.close();
}
