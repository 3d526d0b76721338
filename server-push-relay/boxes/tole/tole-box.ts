import * as z from 'zod/mini';
import type { Verdict } from '../../protocol/answer.ts';
import type { Capability } from '../../protocol/box.ts';
import { messageOf, NodError } from '../../protocol/errors.ts';
import { whyUnrecorded } from '../../store/errors.ts';
import type { Store } from '../../store/store.ts';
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
  type TurnReport,
} from '../box.ts';
import type { BoxSession, Controls } from '../controls.ts';
import { RemoteId, readable } from '../lenient.ts';
import { Allows } from './allows.ts';
import { TokenRefused, type ToleAddress, ToleClient } from './client.ts';
import { postDecision } from './decide.ts';
import { adviceOn } from './describe.ts';
import { Labels } from './labels.ts';
import { missionControls } from './missions.ts';
import { Records } from './records.ts';
import { READ_ONLY } from './refusals.ts';
import { Release } from './release.ts';
import { Resumes } from './resumes.ts';
import { rowTimes } from './row-times.ts';
import { expired, type Row, readRow } from './rows.ts';
import { type ToleControls, toleControls } from './session-controls.ts';
import { Steering } from './steering.ts';
import { threadControls } from './thread-controls.ts';
import { Threads } from './threads.ts';
import { TurnWatch } from './turn-watch.ts';

const IDLE_POLL_MS = 1_000;
const BUSY_POLL_MS = 150;
// Just after an allow, `busy` may not have turned true yet.
const EAGER_MS = 2_000;
const DEADLINE_SLACK_MS = 3_000;

const Queue = z.object({ approvals: z.array(z.unknown()) });
const SessionList = z.object({ sessions: z.array(z.unknown()) });
const ListedSession = z.object({ id: RemoteId, busy: z.catch(z.boolean(), false) });

export class ToleBox extends Box {
  readonly kind = 'tole';
  // tole drops a request that it has not read within 15 seconds.
  readonly postLingersMs = 15_000;
  readonly #client: ToleClient;
  readonly url: string;
  readonly #release: Release;
  readonly #controls: ToleControls;
  readonly #threads: Threads;
  readonly #records: Records;
  readonly #allows: Allows;
  readonly #resumes: Resumes;
  readonly #steering: Steering;
  readonly #turns: TurnWatch;
  readonly #offered: Partial<Controls>;
  readonly #labels = new Labels();
  readonly #bell: Bell;
  /** As tole lists them, and not as threads. */
  #sessions: BoxSession[] = [];
  #lastReadAt = 0;
  #eagerUntil = 0;
  #unrecorded = false;

  constructor(identity: BoxIdentity, address: ToleAddress, store: Store, world: World) {
    super(identity, world);
    const { clock } = world;
    const client = new ToleClient(address, world);
    const host = {
      clock,
      isAsking: (sessionId: string) => this.#isAsking(sessionId),
      watchClosely: () => this.#watchClosely(),
    };
    const report = (news: TurnReport) => {
      this.emit('turn', news);
      if ('end' in news) this.#meanwhile('follow steering', steering.noteEnd(news.sessionId, news.end));
    };
    const release = new Release(client, clock, (capabilities) => this.#offer(capabilities));
    const controls = toleControls({ ...host, client, noteRenamed: (id) => this.#labels.noteRenamed(id) });
    const threads = new Threads(store, this.id);
    const records = new Records(client, release, controls, threads, address.sessionsDir);
    const allows = new Allows(records, release, controls);
    const steering = new Steering((threadId) => records.of(threads.current(threadId).id), report);
    const turns = new TurnWatch({ threads, records, allows, clock, report });
    const parts = { ...host, controls, records, release };
    this.#offered = {
      ...threadControls({ ...parts, threads, turns, steering, isListed: (id) => this.#isListed(id) }),
      missions: missionControls({
        ...parts,
        signal: client.signal,
        report: (found) => this.#reportMission(found),
      }),
    };
    this.url = address.url;
    this.#client = client;
    this.#release = release;
    this.#controls = controls;
    this.#threads = threads;
    this.#records = records;
    this.#allows = allows;
    this.#steering = steering;
    this.#turns = turns;
    this.#resumes = new Resumes(store, this.id, (row, by) => turns.noteAllowed(row, by));
    this.#bell = new Bell(clock);
  }

  start() {
    void this.#pollForever();
  }

  stop() {
    this.#client.close();
  }

  override adopt(turn: RunningTurn) {
    if (turn.kind === 'steer') this.#steering.add(turn.sessionId, turn.text);
    else this.#turns.adopt(turn);
  }

  async look(remoteId: string): Promise<Sighting | undefined> {
    const { current } = await this.#release.generation();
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
    const sessionIsLive = sessionId === null || this.#isListed(sessionId);
    // A mission's session is not live, and tole spends an allow for such a session without running anything.
    if (verdict === 'allow' && !sessionIsLive) {
      await this.#release.explore();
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
    if (verdict === 'allow') {
      await this.#allows.beforeAllow(row);
      this.#resumes.notePosting(row, by);
    }
    const reread = () => this.#readRow(row.remoteId);
    const delivery = await postDecision(row, verdict, {
      client: this.#client,
      repeatIsSafe: current,
      sessionIsLive,
      reread,
    });
    if (delivery.result === 'unknown') return delivery;
    if (delivery.result !== 'settled' || delivery.elsewhere) this.#resumes.forget(row.remoteId);
    if (delivery.result !== 'settled') return delivery;
    this.#watchClosely();
    // An allow that comes with a reason ran nothing.
    const { status, reason } = delivery.outcome;
    attempt(this.world, 'note a turn', () =>
      this.#resumes.noteSettled(row, status === 'approved' && !reason),
    );
    return delivery;
  }

  #isListed(sessionId: string) {
    return this.#sessions.some(({ id }) => id === sessionId);
  }

  async #isAsking(sessionId: string): Promise<boolean> {
    const readAt = this.world.clock.now();
    const rows = await this.#readQueue().catch(() => undefined);
    if (!rows) return false;
    this.#allows.follow(rows);
    await this.#reportReviewed(sessionId, rows, readAt);
    return rows.some((row) => row.sessionId === sessionId && !row.outcome);
  }

  /** A request that follows an allow is reported only with what that allow came to, since no rule may answer a repeat. */
  async #reportReviewed(sessionId: string, queue: Row[], readAt: number) {
    await this.#allows.review(sessionId);
    attempt(this.world, 'record an approval', () => {
      const rows = queue.filter((row) => row.sessionId === sessionId && this.#allows.isExplained(row));
      this.emit('asks', { asks: rows.map((row) => this.#toAsk(row)), complete: false, readAt });
    });
  }

  #reportMission(mission: BoxSession) {
    const report = { sessions: [mission], partial: true, readAt: this.world.clock.now() };
    attempt(this.world, 'record a mission', () => this.emit('sessions', report));
  }

  #meanwhile(what: string, work: Promise<unknown>) {
    work.catch(
      (error) => this.#client.signal.aborted || this.world.log(`Could not ${what}: ${messageOf(error)}`),
    );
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
    await this.#release.generation();
    const readAt = this.world.clock.now();
    // Sessions first: one that has just gone idle to ask then has its row in the queue read that follows.
    const { sessions } = await this.#client.read('/sessions', SessionList);
    const rows = await this.#readQueue();
    this.#sessions = readable(ListedSession, sessions);
    const threads = this.#threads.merge(this.#labels.apply(this.#sessions));
    const unreviewed = this.#allows.follow(rows);
    this.#resumes.follow(rows);
    const asks = rows.filter((row) => this.#allows.isExplained(row)).map((row) => this.#toAsk(row));
    if (!this.#unrecorded) this.#noteAnswering();
    try {
      this.emit('asks', { asks, complete: asks.length === rows.length, readAt });
      this.emit('sessions', { sessions: threads, readAt });
      this.#lastReadAt = readAt;
      this.#unrecorded = false;
      this.#noteAnswering();
    } catch (error) {
      // Left online, it would pass for a box with nothing to ask.
      this.#unrecorded = true;
      this.setHealth('unreachable', whyUnrecorded(error));
    }
    for (const id of unreviewed) void this.#reportReviewed(id, rows, readAt);
    const asking = rows.flatMap(({ sessionId, outcome }) =>
      sessionId && !outcome ? this.#threads.threadOf(sessionId) : [],
    );
    this.#turns.follow(threads, new Set(asking), readAt);
    this.#steering.follow(threads, readAt);
    void this.#release.explore();
    this.#meanwhile('find a session’s file', this.#records.locate(this.#sessions.map(({ id }) => id)));
    if (this.can('past')) void this.#labels.learn(this.#sessions, this.#controls.past, readAt);
  }

  #noteAnswering() {
    if (this.#release.isReadOnly) this.setHealth('unauthorized', READ_ONLY);
    else this.setHealth('online');
  }

  #noteFailure(error: unknown, failures: number) {
    if (error instanceof TokenRefused) {
      this.setHealth('unauthorized', error.message);
      return;
    }
    this.#release.forget();
    // One dropped connection is ordinary: tole closes any beyond its 32nd.
    if (this.online && failures < 2) return;
    const problem = `Cannot read ${this.url}: ${messageOf(error)}. Check that tole serve is running.`;
    this.setHealth('unreachable', error instanceof NodError ? error.message : problem);
  }

  #offer(capabilities: Capability[]) {
    this.setControls(Object.fromEntries(capabilities.map((name) => [name, this.#offered[name]])));
    if (this.online) this.#noteAnswering();
  }

  async #readRow(remoteId: string) {
    return (await this.#readQueue()).find((row) => row.remoteId === remoteId);
  }

  async #readQueue(): Promise<Row[]> {
    return (await this.#client.read('/approvals', Queue)).approvals.map(readRow);
  }

  #toAsk(row: Row): Ask {
    const { remoteId, sessionId, content, act } = row;
    return {
      ...{
        remoteId,
        sessionId: sessionId && this.#threads.threadOf(sessionId),
        content,
        act,
        advice: adviceOn(content),
      },
      ...this.#allows.explain(row),
      ...rowTimes(row, this.#lastReadAt, this.world.clock.now()),
    };
  }
}
