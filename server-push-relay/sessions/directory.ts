import { EventEmitter } from 'node:events';
import type { BoxSession } from '../boxes/box.ts';
import type { Boxes } from '../boxes/boxes.ts';
import type { Ledger } from '../inbox/ledger.ts';
import { sessionKey } from '../protocol/keys.ts';
import type { Session } from '../protocol/session.ts';
import type { Clock } from '../system/clock.ts';

/** The sessions that boxes list, with the state that a person cares about. */
export class SessionDirectory extends EventEmitter<{ change: [Session]; remove: [string] }> {
  readonly #sessions = new Map<string, Session>();
  readonly #ledger: Ledger;
  readonly #clock: Clock;

  constructor(boxes: Boxes, ledger: Ledger, clock: Clock) {
    super();
    this.#ledger = ledger;
    this.#clock = clock;
    boxes.on('sessions', (box, listed) => this.#update(box.id, listed));
  }

  all(): Session[] {
    return [...this.#sessions.values()];
  }

  #update(boxId: string, listed: BoxSession[]) {
    const asking = new Set(this.#ledger.open(boxId).map((entry) => entry.sessionId));
    const live = new Set(listed.map(({ id }) => id));
    for (const { id, busy } of listed) {
      const state = asking.has(id) ? 'needs_you' : busy ? 'running' : 'idle';
      if (this.#sessions.get(sessionKey(boxId, id))?.state === state) continue;
      const session: Session = { id, boxId, title: null, state, updatedAt: this.#clock.now() };
      this.#sessions.set(sessionKey(boxId, id), session);
      this.emit('change', session);
    }
    for (const [key, session] of this.#sessions) {
      if (session.boxId !== boxId || live.has(session.id)) continue;
      this.#sessions.delete(key);
      this.emit('remove', key);
    }
  }
}
