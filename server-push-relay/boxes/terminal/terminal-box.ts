import { NodError } from '#protocol/errors.ts';
import { limits } from '#protocol/limits.ts';
import type { TerminalAsk, TerminalEvent, TerminalReport, TerminalSession } from '#protocol/terminal.ts';
import { headline } from '#protocol/text.ts';
import { repeat } from '../../system/clock.ts';
import { attempt, type World } from '../../system/world.ts';
import { type Asker, isLocalUser } from '../asker.ts';
import { type Ask, Box, type BoxIdentity, type RunningTurn, type Sighting } from '../box.ts';
import type { BoxSession, Controls, TurnEnd } from '../controls.ts';
import { Orders } from './orders.ts';
import { GONE, LEASE_MS, Prompts } from './prompts.ts';

interface Heard {
  askerId?: string;
  heardAt: number;
  /** Of its latest news of a turn, on the caller's clock. */
  turnAt: number;
  isRunning: boolean;
  /** The agent's own, or else its first prompt. */
  title?: string;
}

const SWEEP_MS = 1_000;
const RECHECK_MS = 60_000;

/** An id that a caller chose names nothing of another caller's. */
export const ownId = (asker: Asker, id: string) => (isLocalUser(asker) ? id : `${asker.id}.${id}`);

/** One agent's sessions in terminals, on any machine. They call the relay, which knows none of their wire formats. */
export class TerminalBox extends Box {
  readonly kind = 'terminal';
  readonly postLingersMs = 0;
  readonly url = null;
  readonly prompts: Prompts;
  readonly orders: Orders;
  /** The one heard from longest ago comes first. */
  readonly #sessions = new Map<string, Heard>();
  /** False until the callers from before a restart have had time to ask again. */
  #knowsAll = false;
  #stopTimers: (() => void)[] = [];

  constructor(identity: BoxIdentity, world: World) {
    super(identity, world);
    this.orders = new Orders(world.clock);
    this.prompts = new Prompts(world.clock, (ask) => this.#reportAsks([ask], false));
  }

  start() {
    const { clock } = this.world;
    const reportAll = () => attempt(this.world, `list ${this.name}`, () => this.#reportAll());
    const sweep = () => attempt(this.world, 'let a prompt go', () => this.prompts.pass(SWEEP_MS));
    this.#stopTimers = [
      clock.after(LEASE_MS, reportAll),
      repeat(clock, RECHECK_MS, reportAll),
      repeat(clock, SWEEP_MS, sweep),
    ];
    const ordered: Partial<Controls> = {
      prompt: (id, { text }) => this.#prompt(id, text),
      cancel: (id) => this.orders.give(id, { type: 'cancel' }),
    };
    this.setControls({ denialNote: true, ...(this.id === 'codex_terminal' && ordered) });
    this.setHealth('online');
  }

  stop() {
    for (const stop of this.#stopTimers) stop();
  }

  async look(remoteId: string): Promise<Sighting | undefined> {
    const sighting = this.prompts.look(remoteId);
    if (!sighting && !this.#knowsAll) throw new NodError('unavailable', 'Its caller may yet ask again.');
    return sighting;
  }

  explainGone() {
    return GONE;
  }

  /** The terminal ran on without the relay. */
  override adopt({ sessionId }: RunningTurn) {
    this.#sessions.set(sessionId, { heardAt: this.world.clock.now(), turnAt: 0, isRunning: true });
  }

  ask(
    asker: Asker,
    { session, at, key, content, why, act, folder: from, call, alsoInTerminal }: TerminalAsk,
  ) {
    const { host = null, folder = null } = session;
    const sessionId = ownId(asker, session.id);
    const ask: Ask = {
      remoteId: ownId(asker, key),
      sessionId,
      content: { ...content, asker: { name: asker.name, host, folder } },
      // A session can be resumed in another folder.
      act: act?.kind === 'edit' ? { ...act, workspace: `${host}:${folder}` } : act,
      folder: from,
      why,
      alsoInTerminal,
      createdAt: this.world.clock.now(),
      expiresAt: null,
      outcome: null,
    };
    this.#hear(asker, session);
    this.prompts.file({ ask, askerId: asker.id, call, at });
  }

  take(asker: Asker, { session, events }: TerminalReport) {
    for (const { at, event } of events) this.#takeEvent(asker, session, at, event);
  }

  #takeEvent(asker: Asker, session: TerminalSession, at: number, event: TerminalEvent) {
    const id = ownId(asker, session.id);
    if (event.type === 'closed') return this.#close(id, at, 'The session was closed.');
    const heard = this.#hear(asker, session, event);
    if (event.type === 'ran') this.prompts.noteRun(id, event.call, at);
    // Claude Code says this of a prompt that Nod shows, too.
    if (
      event.type === 'stuck' &&
      event.text &&
      !this.prompts.all().some(({ sessionId }) => sessionId === id)
    ) {
      this.#reportSession({ id, busy: heard.isRunning, latest: headline(`In the terminal: ${event.text}`) });
      this.emit('stuck', id, event.text);
    }
    if (event.type === 'ended') this.prompts.endAll(id, at, 'The agent went on without an answer from Nod.');
    if ((event.type !== 'began' && event.type !== 'ended') || at < heard.turnAt) return;
    heard.turnAt = at;
    if (event.type === 'began' && event.earlier && heard.isRunning) return;
    if (event.type === 'began') return this.#begin(id, heard, event.text);
    const { status, answer = null, note = null } = event;
    if (answer && !heard.isRunning) this.#begin(id, heard, '');
    this.#end(id, heard, { status, answer, note });
  }

  override dismiss(asker: Pick<Asker, 'id'>) {
    const reason = 'Its agent’s token was revoked.';
    this.prompts.dismiss(asker.id, reason);
    for (const [id, { askerId }] of this.#sessions) if (askerId === asker.id) this.#close(id, 0, reason);
  }

  /** The relay logs this turn itself, so the bridge reports only its end, which can overtake its confirmation. */
  async #prompt(id: string, text: string) {
    const heard = this.#sessions.get(id) ?? { heardAt: this.world.clock.now(), turnAt: 0, isRunning: false };
    this.#sessions.set(id, { ...heard, isRunning: true });
    await this.orders.give(id, { type: 'prompt', text }).catch((error) => {
      const since = this.#sessions.get(id);
      if (since?.turnAt === heard.turnAt) since.isRunning = heard.isRunning;
      // One that was never heard from would otherwise be listed as open.
      if (since && !since.askerId && !since.isRunning) this.#sessions.delete(id);
      throw error;
    });
  }

  #hear(asker: Asker, { id: given, agent, host, folder }: TerminalSession, event?: TerminalEvent) {
    const id = ownId(asker, given);
    const known = this.#sessions.get(id) ?? { turnAt: 0, isRunning: false };
    const heard: Heard = { ...known, askerId: asker.id, heardAt: this.world.clock.now() };
    this.#sessions.delete(id);
    this.#sessions.set(id, heard);
    if (event?.type === 'opened' && event.title) heard.title = headline(event.title);
    if (event?.type === 'began') heard.title ??= headline(event.text) || undefined;
    this.#reportSession({ id, busy: heard.isRunning, agent, host, folder, title: heard.title });
    if (event?.type !== 'stuck') this.emit('stuck', id, null);

    const own = [...this.#sessions].filter(([, { askerId }]) => askerId === asker.id);
    for (const [oldest] of own.slice(0, -limits.terminalSessionsPerToken))
      this.#close(oldest, 0, 'Too many newer sessions are open.');
    return heard;
  }

  #begin(sessionId: string, heard: Heard, text: string) {
    heard.isRunning = true;
    this.emit('turn', { sessionId, began: { kind: 'prompt', text, by: null } });
  }

  #end(sessionId: string, heard: Heard, end: TurnEnd) {
    heard.isRunning = false;
    this.emit('turn', { sessionId, end });
  }

  #close(id: string, at: number, reason: string) {
    const heard = this.#sessions.get(id);
    this.prompts.endAll(id, at, reason);
    if (heard?.isRunning) this.#end(id, heard, { status: 'cancelled', note: reason });
    this.#sessions.delete(id);
    this.emit('stuck', id, null);
    this.#reportSession({ id, busy: false, live: false });
  }

  #reportAll() {
    this.#knowsAll = true;
    const asks = this.prompts.all();
    this.#reportAsks(asks, true);
    // A terminal that is killed says nothing. A session that is heard from again comes back.
    const silentSince = this.world.clock.now() - limits.silentTerminalMs;
    for (const [id, { heardAt }] of this.#sessions)
      if (heardAt < silentSince && !asks.some(({ sessionId }) => sessionId === id))
        this.#close(id, 0, 'Nothing has been heard from its terminal.');
    const sessions = [...this.#sessions].map(([id, { isRunning }]) => ({ id, busy: isRunning }));
    this.emit('sessions', { sessions, readAt: silentSince });
  }

  #reportAsks(asks: Ask[], complete: boolean) {
    this.emit('asks', { asks, complete, readAt: this.world.clock.now() });
  }

  #reportSession(session: BoxSession) {
    this.emit('sessions', { sessions: [session], partial: true, readAt: this.world.clock.now() });
  }
}
