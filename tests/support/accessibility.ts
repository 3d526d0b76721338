import axe from 'axe-core';
import type { Page } from 'playwright-core';

/** What axe objects to on the page as it is. */
export async function accessibilityFaults(page: Page): Promise<string[]> {
  if (await page.evaluate('!globalThis.axe')) await page.evaluate(`${axe.source}; undefined`);
  return page.evaluate(async () => {
    // A button that is fading in has its contrast only at the end.
    const still = new CSSStyleSheet();
    still.replaceSync('* { transition: none !important }');
    document.adoptedStyleSheets = [still];
    const { violations } = await globalThis.axe.run({ resultTypes: ['violations'] });
    return violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
  });
}
