import { useEffect, useRef } from 'preact/hooks';
import type { Image } from '#protocol/session.ts';

/** Of a thumbnail's shorter side, on a sharp screen. */
const THUMBNAIL_PX = 360;

async function draw(canvas: HTMLCanvasElement, { mimeType, data }: Image, whole: boolean) {
  const bytes = Uint8Array.from(atob(data), (char) => char.charCodeAt(0));
  const bitmap = await createImageBitmap(new Blob([bytes], { type: mimeType }));
  const scale = whole ? 1 : Math.min(1, THUMBNAIL_PX / Math.min(bitmap.width, bitmap.height));
  canvas.width = Math.ceil(bitmap.width * scale);
  canvas.height = Math.ceil(bitmap.height * scale);
  const context = canvas.getContext('2d') as CanvasRenderingContext2D;
  context.imageSmoothingQuality = 'high';
  context.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
  bitmap.close();
}

/** A canvas, since the page's policy loads no `blob:` or `data:` picture. */
export function Picture({
  image,
  whole = false,
  onUnreadable,
}: {
  image: Image;
  whole?: boolean;
  onUnreadable?: () => void;
}) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useEffect(() => {
    if (canvas.current) draw(canvas.current, image, whole).catch(() => onUnreadable?.());
  }, [image.data, whole]);
  return <canvas ref={canvas} />;
}
