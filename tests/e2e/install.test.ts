import { expect, test } from 'vitest';
import { openPhone } from '../support/phone.ts';
import { startRelay } from '../support/relay-process.ts';

async function openUnpaired(colorScheme: 'light' | 'dark' = 'light') {
  const phone = await openPhone(await startRelay(), { paired: false, ownBrowser: true, colorScheme });
  await phone.worker.activated();
  return { page: phone.page, cdp: await phone.context.newCDPSession(phone.page) };
}

test.each(['light', 'dark'] as const)(
  'Chromium finds the app installable in %s mode',
  async (colorScheme) => {
    const { cdp } = await openUnpaired(colorScheme);

    expect((await cdp.send('Page.getAppManifest')).errors).toEqual([]);
    expect((await cdp.send('Page.getInstallabilityErrors')).installabilityErrors).toEqual([]);
  },
);

test('the maskable and Apple icons are images of the size each platform wants', async () => {
  const { page, cdp } = await openUnpaired();
  const manifest = await cdp.send('Page.getAppManifest');
  const maskable = JSON.parse(manifest.data).icons.filter(({ purpose }) => purpose?.includes('maskable'));
  const apple = await page.locator('link[rel=apple-touch-icon]').evaluate((link) => link.href);

  const sizeOf = (url: string) =>
    page.evaluate(async (src) => {
      const image = Object.assign(new Image(), { src });
      await image.decode();
      return `${image.naturalWidth}x${image.naturalHeight}`;
    }, new URL(url, manifest.url).href);

  expect(await Promise.all(maskable.map(({ src }) => sizeOf(src)))).toContain('512x512');
  expect(await sizeOf(apple)).toBe('180x180');
});
