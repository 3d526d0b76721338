import type { Entry } from '../inbox/entry.ts';
import { line, type Notice } from './notice.ts';

const TITLE_CHARS = 80;
const LAST_LINES = 3;

/** The push for what a script tells with `nod notify` or `nod run`. */
export function scriptNotice({ id, boxId, content }: Entry): Notice {
  const { subject, detail, format, asker } = content;
  const text = subject ?? '';
  const title = line(content.title, TITLE_CHARS);
  const rest = title.endsWith('…') ? text : text.slice(content.title.length).trim();
  // Output ends with its result.
  const end = format === 'text' ? detail.trimEnd().slice(-2_000).split('\n').slice(-LAST_LINES) : [];
  const from = `From ${asker?.name}${asker?.host ? ` on ${asker.host}` : ''}`;
  const lines = [
    line(rest.replace(/\s+/g, ' '), 240),
    ...[...end, from].map((said) => line(said.trim(), 100)),
  ];
  const body = lines.filter(Boolean).join('\n');
  return { title, body, tag: id, route: `#/history/${id}`, boxId, data: { type: 'notice', id } };
}
