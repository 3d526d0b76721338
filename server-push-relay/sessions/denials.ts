import { headline } from '#protocol/text.ts';
import type { Entry } from '../inbox/entry.ts';
import type { Ledger } from '../inbox/ledger.ts';
import { attempt, type World } from '../system/world.ts';
import type { SessionDirectory } from './directory.ts';
import type { TurnLog } from './turn-log.ts';
import type { Turns } from './turns.ts';

/** A turn that stopped to ask goes no further when the answer is no, or none comes. This gives it that result. */
export function followDenials(
  ledger: Ledger,
  turns: Turns,
  log: TurnLog,
  directory: SessionDirectory,
  world: World,
) {
  function follow({ boxId, sessionId, status, content }: Entry) {
    if (sessionId === null || (status !== 'denied' && status !== 'expired')) return;
    const session = { boxId, id: sessionId };
    attempt(world, 'record a denied turn', () => {
      const turn = log.last(session);
      if (turn?.status !== 'asked' || directory.isAsking(session)) return;
      const note = `${status === 'denied' ? 'Denied' : 'Nobody answered in time'}: ${content.title}`;
      log.save({ ...turn, status: 'denied', note: [note, turn.note].filter(Boolean).join('\n') });
      directory.update(session, { latest: headline(note) });
    });
  }
  ledger.on('change', follow);
  // The answer can be known before the box reports that the turn stopped for it.
  turns.on('ended', ({ status, boxId, sessionId, startedAt }) => {
    const entry = status === 'asked' ? ledger.lastOfSession(boxId, sessionId) : undefined;
    if (entry && (entry.settledAt ?? 0) > startedAt) follow(entry);
  });
}
