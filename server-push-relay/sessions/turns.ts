import { EventEmitter } from 'node:events';
import type { Box, SessionReport } from '../boxes/box.ts';
import type { Boxes } from '../boxes/boxes.ts';
import type { TurnEnd } from '../boxes/controls.ts';
import type { Entry } from '../inbox/entry.ts';
import type { Ledger } from '../inbox/ledger.ts';
import { messageOf, NodError } from '../protocol/errors.ts';
import { sessionKey } from '../protocol/keys.ts';
import { limits } from '../protocol/limits.ts';
import type { Session } from '../protocol/session.ts';
import { clip } from '../protocol/text.ts';
import { Bell } from '../system/bell.ts';
import { attempt, type World } from '../system/world.ts';
import type { SessionDirectory, SessionRef } from './directory.ts';
import { type LoggedTurn, newTurn, sessionOf, type TurnLog } from './turn-log.ts';

interface Running {
  turn: LoggedTurn;
  /** True while a call that will tell how it ended is open. Otherwise the box's polls have to show it. */
  connected: boolean;
  seenBusy: boolean;
}

/** A box refuses a prompt at once or not at all, so this long tells a refusal from a turn. */
const REFUSAL_WINDOW_MS = 250;
/** Just after a turn is set off, the box may not call it busy yet. */
const WIND_UP_MS = 1_200;
const RESTARTED = 'The relay restarted during this turn. It was not sent again.';
const DISCONNECTED = 'Nod lost its connection to this turn. It was not sent again.';

export const headline = (text: string) => clip(text.trim().split('\n', 1)[0] ?? '', 160);
const keyOf = ({ boxId, sessionId }: LoggedTurn) => sessionKey(boxId, sessionId);

/** The turns that the relay began or resumed, from their start until it knows how they ended. */
export class Turns extends EventEmitter<{ ended: [LoggedTurn, Session] }> {
  readonly #log: TurnLog;
  readonly #directory: SessionDirectory;
  readonly #boxes: Boxes;
  readonly #world: World;
  readonly #running = new Map<string, Running>();
  #stopped = false;

  constructor(log: TurnLog, directory: SessionDirectory, boxes: Boxes, ledger: Ledger, world: World) {
    super();
    this.#log = log;
    this.#directory = directory;
    this.#boxes = boxes;
    this.#world = world;
    for (const turn of log.running()) {
      const noted = turn.kind === 'prompt' ? { ...turn, note: RESTARTED } : turn;
      attempt(world, 'note a turn', () => this.#track(noted, false));
    }
    ledger.on('change', (entry) => attempt(world, 'note a resumed turn', () => this.#noteAllow(entry)));
    boxes.on('sessions', (box, report) => this.#watch(box, report));
  }

  stop() {
    this.#stopped = true;
  }

  /** Each running prompt holds one of the box's connections, and a decision must always find one. */
  checkRoom(box: Box) {
    const open = [...this.#running.values()].filter(
      ({ turn }) => turn.boxId === box.id && turn.kind === 'prompt',
    );
    if (open.length < limits.runningPromptsPerBox) return;
    throw new NodError(
      'at_capacity',
      `${open.length} turns are running on this box. Cancel one, or wait for one to finish.`,
    );
  }

  /** Resolves as soon as the turn is under way. `shown` is what the person typed, where `text` adds to it. */
  async prompt(box: Box, session: SessionRef, text: string, by: string, shown = text) {
    const send = box.control('prompt', 'prompt');
    if (this.#running.has(sessionKey(session.boxId, session.id))) {
      throw new NodError(
        'busy',
        'This session is in the middle of a turn. Steer it, or wait until it is idle.',
      );
    }
    this.checkRoom(box);
    const running = this.#track(newTurn(session, 'prompt', shown, by, this.#world.clock.now()), true);

    const bell = new Bell(this.#world.clock);
    let refusal: unknown;
    let callerIsWaiting = true;
    const refused = (error: unknown) => {
      if (error instanceof NodError && error.code === 'unconfirmed') {
        return void this.#track({ ...running.turn, note: DISCONNECTED }, false);
      }
      if (!callerIsWaiting) return this.#end(running, { status: 'refused', note: messageOf(error) });
      refusal = error;
      this.#running.delete(keyOf(running.turn));
      this.#log.forget(running.turn);
      this.#directory.update(session, { turn: null });
    };
    const record = (step: () => void) => {
      running.connected = false;
      if (!this.#stopped) attempt(this.#world, 'record the end of a turn', step);
      bell.ring();
    };
    send(session.id, text).then(
      (end) => record(() => this.#end(running, end)),
      (error) => record(() => refused(error)),
    );
    await bell.sleep(REFUSAL_WINDOW_MS);
    callerIsWaiting = false;
    if (refusal) throw refusal;
  }

  /** Ends the turns on boxes that the relay no longer has. */
  endOrphans() {
    for (const running of this.#running.values()) {
      if (!this.#boxes.get(running.turn.boxId))
        this.#end(running, { status: 'ended', note: 'Its box was removed.' });
    }
  }

  #track(turn: LoggedTurn, connected: boolean): Running {
    const running = { turn, connected, seenBusy: false };
    this.#log.save(turn);
    this.#running.set(keyOf(turn), running);
    this.#directory.update(sessionOf(turn), { turn: turn.kind === 'resume' ? 'resume' : 'prompt' });
    return running;
  }

  #noteAllow({ status, reason, sessionId, boxId, answeredByDeviceId, answeredBy, content }: Entry) {
    // An allow that comes with a reason ran nothing.
    if (status !== 'approved' || reason || !sessionId || !answeredByDeviceId) return;
    if (!this.#boxes.get(boxId)?.can('prompt')) return;
    const earlier = this.#running.get(sessionKey(boxId, sessionId));
    if (earlier?.turn.kind === 'resume' && !earlier.seenBusy) return;
    if (earlier) this.#end(earlier, { status: 'asked' });
    this.#track(
      newTurn({ boxId, id: sessionId }, 'resume', content.title, answeredBy, this.#world.clock.now()),
      false,
    );
  }

  #watch(box: Box, { sessions, readAt }: SessionReport) {
    for (const running of this.#running.values()) {
      const { turn } = running;
      if (turn.boxId !== box.id || running.connected || readAt < turn.startedAt) continue;
      const listed = sessions.find(({ id }) => id === turn.sessionId);
      running.seenBusy ||= listed?.busy === true;
      if (this.#directory.isAsking(sessionOf(turn))) this.#end(running, { status: 'asked' });
      else if (listed?.busy || (!running.seenBusy && readAt - turn.startedAt < WIND_UP_MS)) continue;
      else if (!listed)
        this.#end(running, {
          status: 'failed',
          note: 'The box no longer has this session. It may have restarted.',
        });
      else void this.#findOutEnd(box, running);
    }
  }

  async #findOutEnd(box: Box, running: Running) {
    const { turn } = running;
    running.connected = true;
    const { folder } = this.#directory.get(sessionOf(turn));
    const end = await box.controls.lastWords?.(
      turn.sessionId,
      folder,
      turn.kind === 'prompt' ? turn.text : undefined,
    );
    running.connected = false;
    if (!this.#stopped)
      attempt(this.#world, 'record the end of a turn', () => this.#end(running, end ?? { status: 'ended' }));
  }

  #end(running: Running, end: TurnEnd) {
    if (this.#running.get(keyOf(running.turn)) !== running) return;
    const unclear = end.status === 'ended' || end.status === 'failed';
    const note = [unclear && running.turn.note, end.note].filter(Boolean).join(' ') || null;
    const turn = { ...running.turn, ...end, note, endedAt: this.#world.clock.now() };
    this.#log.save(turn);
    const said = turn.answer ?? turn.note ?? (turn.status === 'cancelled' ? 'Cancelled' : null);
    const session = this.#directory.update(sessionOf(turn), {
      turn: null,
      busy: false,
      latest: said && headline(said),
    });
    this.#running.delete(keyOf(turn));
    this.emit('ended', turn, session);
  }
}
