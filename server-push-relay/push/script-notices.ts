import type { NotifyRequest } from '#protocol/desk.ts';
import { NodError } from '#protocol/errors.ts';
import type { Asker } from '../boxes/desk/tables.ts';
import { describeNotice, gistOf } from '../boxes/desk/wording.ts';
import { type Entry, newEntry } from '../inbox/entry.ts';
import type { Ledger } from '../inbox/ledger.ts';
import type { Clock } from '../system/clock.ts';
import { newId, sha256 } from '../system/secrets.ts';
import type { Announce } from './news.ts';
import { line, type Notice } from './notice.ts';

const TITLE_CHARS = 80;
const LAST_LINES = 3;

function toPush({ id, boxId, content }: Entry): Notice {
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

/** Puts a script's notice in History, already settled, and pushes it. `admit` can refuse any but a repeat. */
export const noticePoster =
  (boxId: string, ledger: Ledger, announce: Announce, clock: Clock) =>
  (asker: Asker, request: NotifyRequest, admit: () => void): { id: string } => {
    const content = describeNotice(request, asker);
    const id =
      request.key === undefined ? newId() : sha256(JSON.stringify([asker.id, request.key])).slice(0, 20);
    const earlier = ledger.get(id);
    if (earlier && gistOf(earlier.content) !== gistOf(content))
      throw new NodError('conflict', 'That key was already used for a different notice. Use a new key.');
    if (earlier) return { id };

    admit();
    const now = clock.now();
    const ask = { remoteId: id, sessionId: null, content, createdAt: now, expiresAt: null, outcome: null };
    const entry: Entry = { ...newEntry(boxId, ask), id, status: 'notice', settledAt: now };
    // The push is queued first: should the save fail, a retry's push has the same tag and takes its place.
    announce(toPush(entry), () => true);
    ledger.save(entry);
    return { id };
  };
