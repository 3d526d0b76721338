import { parseRoute } from '../../shell/route.ts';

// Order matters: Edge also claims to be Chrome, Chrome to be Safari, and Android to be Linux.
const browsers: [string, RegExp][] = [
  ['Edge', /Edg/],
  ['Opera', /OPR\//],
  ['Samsung Internet', /SamsungBrowser/],
  ['Firefox', /Firefox|FxiOS/],
  ['Chrome', /Chrome|CriOS/],
  ['Safari', /Safari|iPhone|iPad/],
];
const systems: [string, RegExp][] = [
  ['Android', /Android/],
  ['iPhone', /iPhone/],
  ['iPad', /iPad/],
  ['Mac', /Macintosh/],
  ['Windows', /Windows/],
  ['ChromeOS', /CrOS/],
  ['Linux', /Linux/],
];

export function suggestDeviceName(userAgent: string): string {
  const [browser, system] = [browsers, systems].map(
    (list) => list.find(([, sign]) => sign.test(userAgent))?.[0],
  );
  return system ? `${browser ?? 'Browser'} on ${system}` : (browser ?? 'Browser');
}

/** The code in a pasted pairing link. Anything else is taken to be a code already. */
export function codeFrom(text: string): string {
  const start = text.indexOf('#/pair/');
  return start < 0 ? text : (parseRoute(text.slice(start).trim()).item ?? '');
}
