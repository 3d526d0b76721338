import { messageOf, NodError } from '../../protocol/errors.ts';
import { limits } from '../../protocol/limits.ts';
import { Bell } from '../../system/bell.ts';
import type { Clock } from '../../system/clock.ts';
import type { RunningTurn, TurnReport } from '../box.ts';
import type { BoxSession, TurnEnd } from '../controls.ts';
import type { Row } from './rows.ts';
import type { ToleControls } from './session-controls.ts';

interface Watched extends Omit<RunningTurn, 'folder'> {
  /** True while a call that will tell how it ended is open. Otherwise the polls have to show it. */
  connected: boolean;
  seenBusy: boolean;
}

/** tole refuses a prompt at once or not at all, so this long tells a refusal from a turn. */
const REFUSAL_WINDOW_MS = 250;
/** Just after a turn is set off, tole may not call it busy yet. */
const WIND_UP_MS = 1_200;
const RESTARTED = 'The relay restarted during this turn. It was not sent again.';
const DISCONNECTED = 'Nod lost its connection to this turn. It was not sent again.';

/** tole's turns. One ends when it asks, and an allow resumes it with nobody connected to hear how that ends. */
export class TurnWatch {
  readonly #controls: ToleControls;
  readonly #report: (report: TurnReport) => void;
  readonly #clock: Clock;
  readonly #watched = new Map<string, Watched>();
  /** tole says where a session works only when it opens it. */
  readonly folders = new Map<string, string | null>();

  constructor(controls: ToleControls, report: (report: TurnReport) => void, clock: Clock) {
    this.#controls = controls;
    this.#report = report;
    this.#clock = clock;
  }

  /** Each running prompt holds one of tole's connections, and a decision must always find one. */
  checkRoom() {
    const open = [...this.#watched.values()].filter(({ kind }) => kind === 'prompt').length;
    if (open < limits.runningPromptsPerBox) return;
    throw new NodError(
      'at_capacity',
      `${open} turns are running on this box. Cancel one, or wait for one to finish.`,
    );
  }

  async prompt(sessionId: string, text: string) {
    this.checkRoom();
    const turn = this.#watch({ sessionId, kind: 'prompt', text, startedAt: this.#clock.now() }, true);
    const bell = new Bell(this.#clock);
    let refusal: unknown;
    let callerIsWaiting = true;
    const refused = (error: unknown) => {
      turn.connected = false;
      if (error instanceof NodError && error.code === 'unconfirmed')
        return this.#report({ sessionId, note: DISCONNECTED });
      if (!callerIsWaiting) return this.#end(turn, { status: 'refused', note: messageOf(error) });
      refusal = error;
      this.#watched.delete(sessionId);
    };
    void this.#controls
      .runTurn(sessionId, text)
      .then((end) => this.#end(turn, end), refused)
      .finally(() => bell.ring());
    await bell.sleep(REFUSAL_WINDOW_MS);
    callerIsWaiting = false;
    if (refusal) throw refusal;
  }

  adopt({ folder, ...turn }: RunningTurn) {
    this.folders.set(turn.sessionId, folder);
    this.#watch(turn, false);
    if (turn.kind === 'prompt') this.#report({ sessionId: turn.sessionId, note: RESTARTED });
  }

  noteAllowed({ sessionId, content }: Row, by: string) {
    if (sessionId === null) return;
    const earlier = this.#watched.get(sessionId);
    if (earlier?.kind === 'resume' && !earlier.seenBusy) return;
    if (earlier) this.#end(earlier, { status: 'asked' });
    const began = { kind: 'resume', text: content.title } as const;
    this.#watch({ sessionId, ...began, startedAt: this.#clock.now() }, false);
    this.#report({ sessionId, began: { ...began, by } });
  }

  follow(sessions: BoxSession[], rows: Row[], readAt: number) {
    for (const turn of this.#watched.values()) {
      if (turn.connected || readAt < turn.startedAt) continue;
      const listed = sessions.find(({ id }) => id === turn.sessionId);
      turn.seenBusy ||= listed?.busy === true;
      if (rows.some(({ sessionId, outcome }) => sessionId === turn.sessionId && !outcome))
        this.#end(turn, { status: 'asked' });
      else if (listed?.busy || (!turn.seenBusy && readAt - turn.startedAt < WIND_UP_MS)) continue;
      else if (listed) void this.#findOutEnd(turn);
      else
        this.#end(turn, {
          status: 'failed',
          note: 'The box no longer has this session. It may have restarted.',
        });
    }
  }

  #watch(turn: Omit<RunningTurn, 'folder'>, connected: boolean): Watched {
    const watched = { ...turn, connected, seenBusy: false };
    this.#watched.set(turn.sessionId, watched);
    return watched;
  }

  async #findOutEnd(turn: Watched) {
    const { sessionId, kind, text } = turn;
    turn.connected = true;
    const folder = this.folders.get(sessionId) ?? null;
    this.#end(turn, await this.#controls.lastWords(sessionId, folder, kind === 'prompt' ? text : undefined));
  }

  #end(turn: Watched, end: TurnEnd) {
    if (this.#watched.get(turn.sessionId) !== turn) return;
    this.#watched.delete(turn.sessionId);
    this.#report({ sessionId: turn.sessionId, end });
  }
}
