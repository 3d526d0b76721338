import { headline } from '#protocol/text.ts';
import type { Boxes } from '../boxes/boxes.ts';
import type { NewEntry } from '../boxes/session-log.ts';
import type { Entry } from '../inbox/entry.ts';
import type { Ledger } from '../inbox/ledger.ts';
import type { SessionDirectory, SessionRef } from './directory.ts';
import type { Log } from './log.ts';
import type { TurnLog } from './turn-log.ts';
import type { Turns } from './turns.ts';

interface Parts {
  ledger: Ledger;
  boxes: Boxes;
  log: Log;
  turnLog: TurnLog;
  turns: Turns;
  directory: SessionDirectory;
  catchUp(session: SessionRef): Promise<void> | undefined;
}

const askId = ({ id }: Entry) => `ask:${id}`;

/** Puts each approval, and what became of it, in its session's log. */
export function logAsks({ ledger, boxes, log, turnLog, turns, directory, catchUp }: Parts) {
  function write(session: SessionRef, entry: Entry) {
    const { id: approvalId, status, round, answeredBy, content, digest } = entry;
    const ask = { type: 'ask', approvalId, text: content.title, at: entry.createdAt } as const;
    const first = log.find(session, askId(entry));
    const entries: NewEntry[] = [];
    if (!first) entries.push({ ...ask, id: askId(entry) });
    else if (first.text !== ask.text)
      entries.push({ ...ask, id: `${first.id}:${digest}`, replaces: first.id });
    // One that is asked afresh is open again, whatever was said of it before.
    if (status !== 'sending' && (status !== 'pending' || round > 1))
      entries.push({
        id: ['answer', approvalId, round, status, entry.settledAt, entry.answeredVia].join(':'),
        ...{ type: 'answer', approvalId, parentId: askId(entry), outcome: status, text: entry.note ?? '' },
        ...{ by: answeredBy ?? undefined, at: entry.settledAt ?? undefined },
        ...{ rule: entry.rule, inTerminal: entry.inTerminal, answers: entry.answers },
        ...{ plan: content.plan, mode: entry.mode },
      });
    if (entries.length > 0) log.append(session, ...entries);
  }

  /** A turn that stopped to ask goes no further when the answer is no, or none comes. This gives it that result. */
  function endDenied(session: SessionRef, { status, content }: Entry) {
    if (status !== 'denied' && status !== 'expired') return;
    const turn = turnLog.last(session);
    if (turn?.status !== 'asked' || directory.isAsking(session)) return;
    const note = `${status === 'denied' ? 'Denied' : 'Nobody answered in time'}: ${content.title}`;
    const text = [note, turn.note].filter(Boolean).join('\n');
    turnLog.append(session, { type: 'end', turnId: turn.id, status: 'denied', text });
    directory.note(session, { latest: headline(note) });
  }

  function follow(entry: Entry) {
    const box = boxes.get(entry.boxId);
    if (!box || entry.sessionId === null || entry.status === 'notice') return;
    const session = { boxId: box.id, id: entry.sessionId };
    const record = () => box.keep(() => write(session, ledger.get(entry.id) ?? entry));
    // The call that it is about comes first.
    const copying = entry.status === 'pending' ? catchUp(session) : undefined;
    if (copying) void copying.then(record);
    else record();
    box.keep(() => endDenied(session, entry));
  }

  ledger.on('change', follow);
  // The relay may have stopped between storing one and logging it.
  boxes.on('added', (box) => {
    for (const entry of ledger.open(box.id))
      if (entry.sessionId !== null)
        box.keep(() => write({ boxId: box.id, id: entry.sessionId ?? '' }, entry));
  });
  // The answer can be known before the box reports that the turn stopped for it.
  turns.on('ended', ({ status, boxId, sessionId, startedAt }, session) => {
    const entry = status === 'asked' ? ledger.lastOfSession(boxId, sessionId) : undefined;
    if (entry && (entry.settledAt ?? 0) > startedAt) boxes.get(boxId)?.keep(() => endDenied(session, entry));
  });
}
