import { limits } from '#protocol/limits.ts';
import type { Image } from '#protocol/session.ts';

/** Models scale anything larger down to about this. */
const LONGEST_SIDE = 1600;
const JPEG_QUALITY = 0.85;

/** A picture small enough to send from a phone. Drawing it anew also drops where a photo was taken. */
export async function shrink(file: File): Promise<Image> {
  const bitmap = await createImageBitmap(file).catch(() => {
    throw new Error(`This browser cannot read ${file.name} as a picture.`);
  });
  const scale = Math.min(1, LONGEST_SIDE / Math.max(bitmap.width, bitmap.height));
  const canvas = document.createElement('canvas');
  canvas.width = Math.ceil(bitmap.width * scale);
  canvas.height = Math.ceil(bitmap.height * scale);
  const context = canvas.getContext('2d') as CanvasRenderingContext2D;
  // JPEG would make what is transparent black.
  context.fillStyle = 'white';
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
  bitmap.close();

  const encoded = (mimeType: Image['mimeType']) => ({
    mimeType,
    data: canvas.toDataURL(mimeType, JPEG_QUALITY).split(',')[1] ?? '',
  });
  // A screenshot's small print stays sharp as PNG.
  const sharp = file.type === 'image/png' && encoded('image/png');
  return sharp && sharp.data.length <= limits.imageBytes / 2 ? sharp : encoded('image/jpeg');
}
