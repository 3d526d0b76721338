import { renderUnicodeCompact } from 'uqr';
import type { DeviceDetails, PairingCode } from '#protocol/device.ts';
import { prose, proseLine } from '#protocol/text.ts';
import { spelled } from './spelling.ts';

const dateTime = () => new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

export const when = (at: number | null) =>
  at === null ? 'never' : dateTime().format(at).replace(/\s/g, ' ');

/** Undefined for a device that is being notified. */
export function describePause({ quiet }: DeviceDetails) {
  if (!quiet?.paused) return undefined;
  const { by, until } = quiet.paused;
  return `paused ${by === 'hours' ? 'for quiet hours ' : ''}until ${until === null ? 'resumed' : when(until)}`;
}

const escaped = (char: string) =>
  char
    .split('')
    .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
    .join('');

/** JSON leaves some controls bare, and a terminal would act on them. */
export const safeJson = (value: unknown) =>
  JSON.stringify(value).replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, escaped);

export const printJson = (value: unknown) => console.log(safeJson(value));

export function printNote(reply: { note?: string | null } | undefined) {
  if (reply?.note) console.error(`Note: ${prose(reply.note)}`);
}

export function printTable(headings: string[], rows: string[][]) {
  const lines = [headings, ...rows].map((row) => row.map(proseLine));
  const widths = headings.map((_, column) =>
    lines.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0),
  );
  for (const row of lines) {
    console.log(
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join('  ')
        .trimEnd(),
    );
  }
}

export const readableCode = (code: string) => `${code.slice(0, 4)}-${code.slice(4)}`;

// White on black from the fixed part of the palette: a theme can make anything of the first 16 colours.
const QR_COLOURS = '\x1b[38;5;231;48;5;16m';

export function printQrCode(text: string) {
  const rows = renderUnicodeCompact(text, { border: 3 }).split('\n');
  console.log(`\n${rows.map((row) => `${QR_COLOURS}${row}\x1b[0m`).join('\n')}`);
}

export function printInvitation({ code, url }: PairingCode) {
  const { protocol, hostname } = new URL(url);
  if (protocol === 'https:') printQrCode(url);
  console.log(`\n  Link  ${url}\n  Code  ${readableCode(code)}  (one use, 10 minutes)\n`);
  if (protocol === 'https:') return;
  const isLocal = ['localhost', '127.0.0.1', '[::1]'].includes(hostname);
  const caveat = isLocal
    ? 'This link works only on this machine.'
    : 'Over plain http there are no notifications.';
  console.log(`${caveat} For a phone, restart Nod with --reach tailscale,`);
  console.log(spelled('funnel or cloudflare, or run "nod pair --ntfy", which needs no address.\n'));
}
