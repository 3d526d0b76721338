import { useEffect, useRef } from 'preact/hooks';
import type { Image } from '#protocol/session.ts';

async function draw(canvas: HTMLCanvasElement, { mimeType, data }: Image) {
  const bytes = Uint8Array.from(atob(data), (char) => char.charCodeAt(0));
  const bitmap = await createImageBitmap(new Blob([bytes], { type: mimeType }));
  Object.assign(canvas, { width: bitmap.width, height: bitmap.height });
  canvas.getContext('2d')?.drawImage(bitmap, 0, 0);
  bitmap.close();
}

/** A canvas, since the page's policy loads no `blob:` or `data:` picture. */
export function Picture({ image, onUnreadable }: { image: Image; onUnreadable?: () => void }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useEffect(() => {
    if (canvas.current) draw(canvas.current, image).catch(() => onUnreadable?.());
  }, [image.data]);
  return <canvas ref={canvas} />;
}
