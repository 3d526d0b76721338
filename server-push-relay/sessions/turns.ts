import { EventEmitter } from 'node:events';
import { messageOf, NodError } from '#protocol/errors.ts';
import { sessionKey } from '#protocol/keys.ts';
import { limits } from '#protocol/limits.ts';
import type { Image, Session } from '#protocol/session.ts';
import { headline } from '#protocol/text.ts';
import type { Box, TurnReport } from '../boxes/box.ts';
import type { Boxes } from '../boxes/boxes.ts';
import type { TurnEnd } from '../boxes/controls.ts';
import { attempt, type World } from '../system/world.ts';
import type { SessionDirectory, SessionRef } from './directory.ts';
import { type LoggedTurn, newTurn, sessionOf, type TurnLog } from './turn-log.ts';

export interface Said {
  text: string;
  images?: Image[];
  by: string;
  /** Goes ahead of the prompts that wait, as a denial's note must. */
  isNext?: boolean;
}

/** Kept in memory, images and all: after a restart nothing is sent that the person may have given up on. */
interface Waiting {
  turn: LoggedTurn;
  images: Image[];
}

const keyOf = ({ boxId, id }: SessionRef) => sessionKey(boxId, id);

/** Each session's running turn, as its box reports it, and the prompts that wait for its end. */
export class Turns extends EventEmitter<{ ended: [LoggedTurn, Session] }> {
  readonly #log: TurnLog;
  readonly #directory: SessionDirectory;
  readonly #boxes: Boxes;
  readonly #world: World;
  readonly #running = new Map<string, LoggedTurn>();
  readonly #waiting = new Map<string, Waiting[]>();
  /** Says why a waiting prompt may not go after all. */
  readonly #checkBudget: (session: SessionRef) => Promise<void>;

  constructor(
    log: TurnLog,
    directory: SessionDirectory,
    boxes: Boxes,
    checkBudget: (session: SessionRef) => Promise<void>,
    world: World,
  ) {
    super();
    this.#log = log;
    this.#directory = directory;
    this.#boxes = boxes;
    this.#checkBudget = checkBudget;
    this.#world = world;
    for (const turn of log.withStatus('running')) this.#running.set(keyOf(sessionOf(turn)), turn);
    for (const turn of log.withStatus('waiting'))
      attempt(world, 'note a turn', () => this.#refuse(turn, 'The relay restarted before it was sent.'));
    boxes.on('added', (box) => {
      // Steering with no note, from a turn that is over, was never followed: nothing can be said of it.
      const unread = log
        .withStatus('queued')
        .filter(
          (said) =>
            said.note || said.startedAt >= (this.#running.get(keyOf(sessionOf(said)))?.startedAt ?? Infinity),
        );
      for (const turn of [...this.#running.values(), ...unread]) if (turn.boxId === box.id) box.adopt(turn);
    });
    // A box tells each thing once, so what a full disk refuses is kept and tried again at its next report.
    const unrecorded: [Box, TurnReport][] = [];
    const record = () =>
      attempt(world, 'record a turn', () => {
        for (let next = unrecorded[0]; next; next = unrecorded[0]) {
          this.#follow(...next);
          unrecorded.shift();
        }
      });
    boxes.on('turn', (box, report) => unrecorded.push([box, report]) && record());
    boxes.on('sessions', record);
  }

  /** Resolves as soon as the turn is under way, or waits its turn. */
  async prompt(box: Box, session: SessionRef, { text, images = [], by, isNext }: Said) {
    box.control('prompt');
    if (images.length > 0) box.control('images');
    const turn = { ...newTurn(session, 'prompt', text, by, this.#world.clock.now()), images: images.length };
    const waiting = this.#waiting.get(keyOf(session));
    if (this.#running.has(keyOf(session)) || waiting) return this.#enqueue(box, { turn, images }, isNext);
    await this.#begin(box, { turn, images }).catch((error) => {
      this.#log.forget(turn);
      throw error;
    });
  }

  /** Logged first, since the box may report on it before it replies. */
  async steer(box: Box, session: SessionRef, text: string, urgent: boolean, by: string) {
    const steer = box.control('steer');
    const said = newTurn(session, 'steer', text, by, this.#world.clock.now());
    this.#log.save({ ...said, urgent, status: 'queued' });
    await steer(session.id, text, urgent).catch((error) => {
      this.#log.forget(said);
      throw error;
    });
  }

  takeBack(session: SessionRef, turnId: string) {
    const waiting = this.#waiting.get(keyOf(session)) ?? [];
    const index = waiting.findIndex(({ turn }) => turn.id === turnId);
    const { turn } = waiting[index] ?? {};
    if (!turn) throw new NodError('too_late', 'That prompt is no longer waiting.');
    this.#log.forget(turn);
    waiting.splice(index, 1);
    return this.#directory.update(session, {});
  }

  /** Lets go of a removed box's turns, so that nothing writes them again. */
  dropAll(boxId: string) {
    for (const [key, turn] of this.#running) {
      if (turn.boxId !== boxId) continue;
      this.#running.delete(key);
      this.#waiting.delete(key);
    }
  }

  /** Ends the turns on boxes that the relay no longer has. */
  endOrphans() {
    for (const turn of this.#running.values())
      if (!this.#boxes.get(turn.boxId)) this.#end(turn, { status: 'ended', note: 'Its box was removed.' });
  }

  #enqueue(box: Box, { turn, images }: Waiting, isNext = false) {
    const session = sessionOf(turn);
    const waiting = this.#waiting.get(keyOf(session)) ?? [];
    if (!box.can('queue'))
      throw new NodError(
        'busy',
        'This session is in the middle of a turn. Steer it, or wait until it is idle.',
      );
    if (waiting.length >= limits.waitingPromptsPerSession && !isNext)
      throw new NodError(
        'queue_full',
        `${waiting.length} prompts are already waiting. Take one back, or wait.`,
      );
    this.#log.save({ ...turn, status: 'waiting' });
    waiting[isNext ? 'unshift' : 'push']({ turn, images });
    this.#waiting.set(keyOf(session), waiting);
    this.#directory.update(session, {});
  }

  async #begin(box: Box, { turn, images }: Waiting) {
    const session = sessionOf(turn);
    const earlier = () =>
      this.#log.of(session).filter(({ id, status }) => id !== turn.id && status !== 'waiting');
    this.#track(turn);
    try {
      await box.control('prompt')(session.id, { id: turn.id, text: turn.text, images, earlier });
    } catch (error) {
      this.#running.delete(keyOf(session));
      this.#directory.update(session, { turn: null });
      throw error;
    }
  }

  #track(turn: LoggedTurn) {
    this.#log.save(turn);
    this.#running.set(keyOf(sessionOf(turn)), turn);
    this.#directory.update(sessionOf(turn), { turn: turn.kind === 'resume' ? 'resume' : 'prompt' });
  }

  #follow(box: Box, report: TurnReport) {
    const session = { boxId: box.id, id: report.sessionId };
    const running = this.#running.get(keyOf(session));
    if ('began' in report) {
      const { kind, text, by } = report.began;
      if (running) this.#end(running, { status: 'ended' });
      this.#track(newTurn(session, kind, text, by, this.#world.clock.now()));
    } else if ('steering' in report) this.#noteSteering(session, report.steering);
    else if (running && 'note' in report) this.#track({ ...running, note: report.note });
    else if (running && 'end' in report) this.#end(running, report.end);
  }

  #noteSteering(session: SessionRef, news: Pick<LoggedTurn, 'text' | 'status' | 'note'>) {
    const said = this.#log
      .queuedSteering(session)
      .find(({ text, status, note }) => text === news.text && (status !== news.status || note !== news.note));
    if (!said) return;
    this.#log.save({ ...said, ...news });
    this.#directory.update(session, {});
  }

  #end(running: LoggedTurn, end: TurnEnd) {
    const ref = sessionOf(running);
    const unclear = end.status === 'ended' || end.status === 'failed';
    const note = [unclear && running.note, end.note].filter(Boolean).join(' ') || null;
    const turn = { ...running, ...end, note, endedAt: this.#world.clock.now() };
    this.#log.save(turn);
    const said = turn.answer ?? turn.note ?? (turn.status === 'cancelled' ? 'Cancelled' : null);
    const session = this.#directory.update(ref, { turn: null, busy: false, latest: said && headline(said) });
    this.#running.delete(keyOf(ref));
    this.emit('ended', turn, session);
    if (this.#waiting.has(keyOf(ref)))
      this.#goOn(ref, turn).catch((error) => this.#world.log(`Could not record a turn: ${messageOf(error)}`));
  }

  /** What was typed to follow a turn is not sent after one that was stopped or went wrong. */
  async #goOn(session: SessionRef, before: LoggedTurn) {
    const waiting = this.#waiting.get(keyOf(session)) ?? [];
    let next: Waiting | undefined;
    try {
      if (before.status !== 'answered' && before.status !== 'denied')
        throw new Error(
          `The turn before it ${before.status === 'cancelled' ? 'was cancelled' : 'did not finish'}.`,
        );
      await this.#checkBudget(session);
      next = waiting.shift();
      if (waiting.length === 0) this.#waiting.delete(keyOf(session));
      if (!next) return;
      // It takes its place in the log after the turn that it waited for, and after a note that went ahead of it.
      this.#log.forget(next.turn);
      const turn = { ...next.turn, startedAt: this.#world.clock.now() };
      await this.#begin(this.#boxes.require(session.boxId), { ...next, turn });
    } catch (error) {
      const unsent = [...(next ? [next] : []), ...(this.#waiting.get(keyOf(session)) ?? [])];
      this.#waiting.delete(keyOf(session));
      for (const { turn } of unsent) this.#refuse(turn, messageOf(error));
    }
  }

  #refuse(turn: LoggedTurn, note: string) {
    this.#log.save({ ...turn, status: 'refused', note, endedAt: this.#world.clock.now() });
    this.#directory.update(sessionOf(turn), {});
  }
}
