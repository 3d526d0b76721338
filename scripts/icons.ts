// Draws every app icon from the one mark. Run after changing it: npx tsx scripts/icons.ts
import { mkdir, writeFile } from 'node:fs/promises';
import { chromium } from 'playwright-core';
import { chromiumFlags, chromiumPath } from '../tests/support/chromium.ts';
import { mark } from '../web/ui/mark.ts';

const folder = new URL('../web/public/icons/', import.meta.url);
/** A notification's pictures are built into the worker. */
const forWorker = new URL('../sw/icons/', import.meta.url);

const face = (colour: string, scale: number) =>
  `<path d="${mark.face}" transform="translate(32 32) scale(${scale}) translate(-32 -32)" fill="none" ` +
  `stroke="${colour}" stroke-width="${mark.strokeWidth}" stroke-linecap="round" stroke-linejoin="round"/>`;
const tile = (radius: number) => `<rect width="64" height="64" rx="${radius}" fill="${mark.pine}"/>`;
const svg = (shapes: string) =>
  `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 64 64"><title>Nod</title>${shapes}</svg>\n`;

const rounded = svg(tile(mark.cornerRadius) + face(mark.lime, 1));
const pictures = [
  { name: 'icon-192.png', size: 192, image: rounded },
  { name: 'icon-512.png', size: 512, image: rounded },
  // A launcher may crop all but the middle 80%, and iOS rounds the corners itself.
  { name: 'maskable-512.png', size: 512, image: svg(tile(0) + face(mark.lime, 0.78)) },
  { name: 'apple-touch-icon.png', size: 180, image: svg(tile(0) + face(mark.lime, 0.95)) },
  { name: 'icon-192.png', size: 192, image: rounded, into: forWorker },
  // Android's status bar uses only the alpha channel.
  { name: 'badge-96.png', size: 96, image: svg(face('#fff', 1.45)), into: forWorker },
];

await mkdir(folder, { recursive: true });
await writeFile(new URL('icon.svg', folder), rounded);

const browser = await chromium.launch({ executablePath: chromiumPath(), args: chromiumFlags });
try {
  const page = await browser.newPage();
  for (const { name, size, image, into = folder } of pictures) {
    await page.setViewportSize({ width: size, height: size });
    await page.setContent(`<style>body { margin: 0 } svg { display: block }</style>${image}`);
    await writeFile(new URL(name, into), await page.screenshot({ omitBackground: true }));
  }
} finally {
  await browser.close();
}
