import * as z from 'zod/mini';
import type { Verdict } from '../../protocol/answer.ts';
import type { Capability } from '../../protocol/box.ts';
import { messageOf, NodError } from '../../protocol/errors.ts';
import { whyUnrecorded } from '../../store/errors.ts';
import { Bell } from '../../system/bell.ts';
import { backoff } from '../../system/clock.ts';
import { attempt, type World } from '../../system/world.ts';
import {
  type Ask,
  Box,
  type BoxIdentity,
  type Delivery,
  type Outcome,
  type RunningTurn,
  type Sighting,
} from '../box.ts';
import type { BoxSession, Controls } from '../controls.ts';
import { RemoteId, readable } from '../lenient.ts';
import { TokenRefused, type ToleAddress, ToleClient } from './client.ts';
import { postDecision } from './decide.ts';
import { discoverCapabilities } from './features.ts';
import { Labels } from './labels.ts';
import { rowTimes } from './row-times.ts';
import { expired, type Row, readRow } from './rows.ts';
import { type ToleControls, toleControls } from './session-controls.ts';
import { TurnWatch } from './turn-watch.ts';

const IDLE_POLL_MS = 1_000;
const BUSY_POLL_MS = 150;
// Just after an allow, `busy` may not have turned true yet.
const EAGER_MS = 2_000;
const REPROBE_MS = 60_000;
const DEADLINE_SLACK_MS = 3_000;

const Health = z.object({ protocol: z.optional(z.unknown()), version: z.optional(z.unknown()) });
const Queue = z.object({ approvals: z.array(z.unknown()) });
const SessionList = z.object({ sessions: z.array(z.unknown()) });
const ListedSession = z.object({ id: RemoteId, busy: z.catch(z.boolean(), false) });

export class ToleBox extends Box {
  readonly kind = 'tole';
  // tole drops a request that it has not read within 15 seconds.
  readonly postLingersMs = 15_000;
  readonly #client: ToleClient;
  readonly url: string;
  readonly #controls: ToleControls;
  readonly #turns: TurnWatch;
  /** Who gave each allow that was posted with no reply, by row. */
  readonly #unconfirmed = new Map<string, string>();
  readonly #labels = new Labels();
  readonly #bell: Bell;
  #probe: { current: boolean; version: unknown; at: number; explored?: Promise<void> } | undefined;
  #sessions: BoxSession[] = [];
  #lastReadAt = 0;
  #eagerUntil = 0;
  #unrecorded = false;

  constructor(identity: BoxIdentity, address: ToleAddress, world: World) {
    super(identity, world);
    this.#client = new ToleClient(address, world);
    this.url = address.url;
    this.#controls = toleControls({
      client: this.#client,
      clock: world.clock,
      hasTranscript: () => this.can('transcript'),
      isAsking: (sessionId) => this.#isAsking(sessionId),
      watchClosely: () => this.#watchClosely(),
      noteRenamed: (sessionId) => this.#labels.noteRenamed(sessionId),
    });
    this.#turns = new TurnWatch(this.#controls, (report) => this.emit('turn', report), world.clock);
    this.#bell = new Bell(world.clock);
  }

  start() {
    void this.#pollForever();
  }

  stop() {
    this.#client.close();
  }

  override adopt(turn: RunningTurn) {
    this.#turns.adopt(turn);
  }

  async look(remoteId: string): Promise<Sighting | undefined> {
    const { current } = await this.#generation();
    const row = await this.#readRow(remoteId);
    return (
      row && { ...this.#toAsk(row), decide: ({ decision }, by) => this.#decide(row, decision, by, current) }
    );
  }

  explainGone({ remoteId, expiresAt }: Pick<Ask, 'remoteId' | 'expiresAt'>): Outcome {
    if (expiresAt !== null && this.world.clock.now() >= expiresAt - DEADLINE_SLACK_MS) {
      const watched = this.#lastReadAt >= expiresAt - DEADLINE_SLACK_MS - IDLE_POLL_MS;
      if (watched) return expired;
      return { status: 'expired', reason: 'Its time ran out while Nod could not see the box.' };
    }
    // An ordinary row stays listed until its deadline, answered or not, so only a restart removes it early.
    if (remoteId.startsWith('apr-'))
      return { status: 'withdrawn', reason: 'tole restarted and forgot this request.' };
    return { status: 'withdrawn', reason: 'It was answered on the box, or its agent stopped waiting.' };
  }

  async #decide(row: Row, verdict: Verdict, by: string, current: boolean): Promise<Delivery> {
    const { sessionId } = row;
    const sessionIsLive = sessionId === null || this.#sessions.some(({ id }) => id === sessionId);
    // A mission's session is not live, and tole spends an allow for such a session without running anything.
    if (verdict === 'allow' && !sessionIsLive) {
      await this.#explore();
      const problem = this.can('resume')
        ? await this.#controls.resume(sessionId).catch((error: NodError) => error)
        : undefined;
      if (problem && ['unavailable', 'unconfirmed'].includes(problem.code)) return { result: 'unsent' };
      if (problem && problem.code !== 'not_found') {
        return {
          result: 'refused',
          reason: `Its session could not be resumed, so the allow was not sent. ${problem.message}`,
        };
      }
    }
    if (verdict === 'allow') this.#unconfirmed.set(row.remoteId, by);
    const reread = () => this.#readRow(row.remoteId);
    const delivery = await postDecision(row, verdict, {
      client: this.#client,
      repeatIsSafe: current,
      sessionIsLive,
      reread,
    });
    if (delivery.result === 'unknown') return delivery;
    const isNews = this.#unconfirmed.delete(row.remoteId);
    if (delivery.result !== 'settled') return delivery;
    this.#watchClosely();
    // An allow that comes with a reason ran nothing.
    if (isNews && delivery.outcome.status === 'approved' && !delivery.outcome.reason && !delivery.elsewhere)
      this.#turns.noteAllowed(row, by);
    return delivery;
  }

  async #isAsking(sessionId: string): Promise<boolean> {
    const readAt = this.world.clock.now();
    const rows = await this.#readQueue().catch(() => []);
    const asks = rows
      .filter((row) => row.sessionId === sessionId && !row.outcome)
      .map((row) => this.#toAsk(row));
    attempt(this.world, 'record an approval', () => this.emit('asks', { asks, complete: false, readAt }));
    return asks.length > 0;
  }

  #watchClosely() {
    this.#eagerUntil = this.world.clock.now() + EAGER_MS;
    this.#bell.ring();
  }

  async #pollForever() {
    const { signal } = this.#client;
    for (let failures = 0; !signal.aborted; ) {
      let pause: number;
      try {
        await this.#poll();
        failures = 0;
        const busy =
          this.#sessions.some((session) => session.busy) || this.world.clock.now() < this.#eagerUntil;
        pause = busy ? BUSY_POLL_MS : IDLE_POLL_MS;
      } catch (error) {
        if (signal.aborted) return;
        this.#noteFailure(error, ++failures);
        // After a refused token, a poll only re-reads the token file until it is time to try again.
        pause = error instanceof TokenRefused ? IDLE_POLL_MS : backoff(failures, 250, 5_000);
      }
      await this.#bell.sleep(pause, signal);
    }
  }

  async #poll() {
    await this.#generation();
    const readAt = this.world.clock.now();
    // Sessions first: one that has just gone idle to ask then has its row in the queue read that follows.
    const { sessions } = await this.#client.read('/sessions', SessionList);
    const rows = await this.#readQueue();
    this.#sessions = readable(ListedSession, sessions);
    if (!this.#unrecorded) this.setHealth('online');
    try {
      this.emit('asks', { asks: rows.map((row) => this.#toAsk(row)), complete: true, readAt });
      this.emit('sessions', { sessions: this.#labels.apply(this.#sessions), readAt });
      this.#lastReadAt = readAt;
      this.#unrecorded = false;
      this.setHealth('online');
    } catch (error) {
      // Left online, it would pass for a box with nothing to ask.
      this.#unrecorded = true;
      this.setHealth('unreachable', whyUnrecorded(error));
    }
    this.#turns.follow(this.#sessions, rows, readAt);
    void this.#explore();
    if (this.can('past')) void this.#labels.learn(this.#sessions, this.#controls.past, readAt);
  }

  #noteFailure(error: unknown, failures: number) {
    if (error instanceof TokenRefused) {
      this.setHealth('unauthorized', error.message);
      return;
    }
    // It may come back as another release.
    this.#probe = undefined;
    // One dropped connection is ordinary: tole closes any beyond its 32nd.
    if (this.online && failures < 2) return;
    const problem = `Cannot read ${this.url}: ${messageOf(error)}. Check that tole serve is running.`;
    this.setHealth('unreachable', error instanceof NodError ? error.message : problem);
  }

  async #generation() {
    const now = this.world.clock.now();
    if (this.#probe && now - this.#probe.at < REPROBE_MS) return this.#probe;
    const { protocol, version } = await this.#client.read('/health', Health);
    if (protocol != null && protocol !== 1) {
      const spoken = JSON.stringify(protocol).slice(0, 20);
      throw new NodError(
        'refused',
        `This tole speaks protocol ${spoken}, and Nod knows only 1. Upgrade Nod.`,
      );
    }
    const explored = this.#probe?.version === version ? this.#probe?.explored : undefined;
    this.#probe = { current: protocol === 1, version, at: now, explored };
    return this.#probe;
  }

  /** Finds out what this release can do, once. It runs beside the polls, so that it never delays an approval. */
  async #explore() {
    const probe = this.#probe;
    if (!probe) return;
    probe.explored ??= discoverCapabilities(this.#client, probe.current).then(
      (capabilities) => this.#offer(capabilities),
      () => {
        probe.explored = undefined;
      },
    );
    await probe.explored;
  }

  #offer(capabilities: Capability[]) {
    const opening = (open: Controls['start']) => async (folder: string | undefined) => {
      this.#turns.checkRoom();
      const opened = await open(folder);
      this.#turns.folders.set(opened.id, opened.folder);
      return opened;
    };
    const all: Partial<Controls> = {
      ...this.#controls,
      start: opening(this.#controls.start),
      plan: opening(this.#controls.plan),
      prompt: (id, { text }) => this.#turns.prompt(id, text),
    };
    this.setControls(Object.fromEntries(capabilities.map((name) => [name, all[name]])));
  }

  async #readRow(remoteId: string) {
    return (await this.#readQueue()).find((row) => row.remoteId === remoteId);
  }

  async #readQueue(): Promise<Row[]> {
    const rows = (await this.#client.read('/approvals', Queue)).approvals.map(readRow);
    for (const row of rows) {
      const by = row.outcome && this.#unconfirmed.get(row.remoteId);
      if (by && this.#unconfirmed.delete(row.remoteId) && row.outcome?.status === 'approved')
        this.#turns.noteAllowed(row, by);
    }
    return rows;
  }

  #toAsk(row: Row): Ask {
    const { remoteId, sessionId, content, act, outcome } = row;
    return {
      remoteId,
      sessionId,
      content,
      act,
      outcome,
      ...rowTimes(row, this.#lastReadAt, this.world.clock.now()),
    };
  }
}
