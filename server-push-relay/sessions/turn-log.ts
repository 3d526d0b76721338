import { limits } from '#protocol/limits.ts';
import type { Turn } from '#protocol/session.ts';
import type { Store } from '../store/store.ts';
import { parseStored } from '../store/stored-json.ts';
import { maskAll } from '../system/mask/mask.ts';
import { newId } from '../system/secrets.ts';
import type { SessionRef } from './directory.ts';

export interface LoggedTurn extends Turn {
  boxId: string;
  sessionId: string;
}

type TurnRow = Omit<LoggedTurn, 'urgent' | 'wrote'> & { urgent: number; wrote: string | null };
const fromRow = ({ wrote, ...row }: TurnRow): LoggedTurn => ({
  ...row,
  urgent: row.urgent === 1,
  ...(wrote && { wrote: parseStored<Turn['wrote']>(wrote) }),
});

export const sessionOf = ({ boxId, sessionId }: LoggedTurn): SessionRef => ({ boxId, id: sessionId });

export function newTurn(
  session: SessionRef,
  kind: Turn['kind'],
  text: string,
  by: string | null,
  now: number,
): LoggedTurn {
  const blank = { urgent: false, answer: null, note: null, endedAt: null };
  return {
    id: newId(),
    boxId: session.boxId,
    sessionId: session.id,
    kind,
    text,
    by,
    status: 'running',
    startedAt: now,
    ...blank,
  };
}

/** The prompts and answers that went through the relay. On a box with no transcript they are the only record of a session. */
export class TurnLog {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  save(said: LoggedTurn) {
    const turn = maskAll(said);
    const wrote = turn.wrote ? JSON.stringify(turn.wrote) : null;
    this.#store.put('turns', 'id', { ...turn, urgent: Number(turn.urgent), wrote });
  }

  forget({ id }: LoggedTurn) {
    this.#store.run('DELETE FROM turns WHERE id = ?', id);
  }

  withStatus(status: Turn['status']): LoggedTurn[] {
    return this.#store.all<TurnRow>('SELECT * FROM turns WHERE status = ?', status).map(fromRow);
  }

  /** The latest that is a turn of its own, and has been sent. */
  last({ boxId, id }: SessionRef): LoggedTurn | undefined {
    const sql = `SELECT * FROM turns WHERE boxId = ? AND sessionId = ? AND kind <> 'steer'
      AND status NOT IN ('waiting', 'refused') ORDER BY rowid DESC LIMIT 1`;
    return this.#store.all<TurnRow>(sql, boxId, id).map(fromRow)[0];
  }

  /** Oldest first. */
  queuedSteering({ boxId, id }: SessionRef): LoggedTurn[] {
    const sql = "SELECT * FROM turns WHERE boxId = ? AND sessionId = ? AND status = 'queued' ORDER BY rowid";
    return this.#store.all<TurnRow>(sql, boxId, id).map(fromRow);
  }

  of({ boxId, id }: SessionRef): Turn[] {
    const sql = 'SELECT * FROM turns WHERE boxId = ? AND sessionId = ? ORDER BY rowid DESC LIMIT ?';
    const rows = this.#store.all<TurnRow>(sql, boxId, id, limits.turnsInDetail).reverse();
    return rows.map(fromRow).map(({ boxId: _boxId, sessionId: _sessionId, ...turn }) => turn);
  }
}
