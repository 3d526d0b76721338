import * as z from 'zod/mini';
import { messageOf, NodError } from '../../protocol/errors.ts';
import { Bell } from '../../system/bell.ts';
import { backoff } from '../../system/clock.ts';
import { attempt, type World } from '../../system/world.ts';
import { type Ask, Box, type BoxIdentity, type BoxSession, type Outcome, type Sighting } from '../box.ts';
import { TokenRefused, type ToleAddress, ToleClient } from './client.ts';
import { postDecision } from './decide.ts';
import { rowTimes } from './row-times.ts';
import { expired, RemoteId, type Row, readRow } from './rows.ts';

const IDLE_POLL_MS = 1_000;
const BUSY_POLL_MS = 150;
// Just after an allow, `busy` may not have turned true yet.
const EAGER_MS = 2_000;
const REPROBE_MS = 60_000;
const DEADLINE_SLACK_MS = 3_000;

const Health = z.object({ protocol: z.optional(z.unknown()) });
const Queue = z.object({ approvals: z.array(z.unknown()) });
const SessionList = z.object({ sessions: z.array(z.unknown()) });
const ListedSession = z.object({ id: RemoteId, busy: z.catch(z.boolean(), false) });

export class ToleBox extends Box {
  readonly kind = 'tole';
  // tole drops a request that it has not read within 15 seconds.
  readonly postLingersMs = 15_000;
  readonly #client: ToleClient;
  readonly #url: string;
  readonly #bell: Bell;
  #probe: { current: boolean; at: number } | undefined;
  #sessions: BoxSession[] = [];
  #lastReadAt = 0;
  #eagerUntil = 0;

  constructor(identity: BoxIdentity, address: ToleAddress, world: World) {
    super(identity, world);
    this.#client = new ToleClient(address, world);
    this.#url = address.url;
    this.#bell = new Bell(world.clock);
  }

  start() {
    void this.#pollForever();
  }

  stop() {
    this.#client.close();
  }

  async look(remoteId: string): Promise<Sighting | undefined> {
    const { current } = await this.#generation();
    const reread = async () => (await this.#readQueue()).find((row) => row.remoteId === remoteId);
    const row = await reread();
    if (!row) return undefined;
    return {
      ...this.#toAsk(row),
      decide: async (verdict) => {
        const sessionIsLive = row.sessionId === null || this.#sessions.some(({ id }) => id === row.sessionId);
        const context = { client: this.#client, repeatIsSafe: current, sessionIsLive, reread };
        const delivery = await postDecision(row, verdict, context);
        if (delivery.result === 'settled') this.#watchClosely();
        return delivery;
      },
    };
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
    this.#sessions = sessions.flatMap((session) => ListedSession.safeParse(session).data ?? []);
    this.setHealth('online');
    attempt(this.world, `record what ${this.name} is doing`, () => {
      this.emit('asks', { asks: rows.map((row) => this.#toAsk(row)), complete: true, readAt });
      this.emit('sessions', this.#sessions);
      this.#lastReadAt = readAt;
    });
  }

  #noteFailure(error: unknown, failures: number) {
    if (error instanceof TokenRefused) {
      this.setHealth('unauthorized', 'tole refused the token. Give Nod the one that tole serve is using.');
      return;
    }
    // It may come back as another release.
    this.#probe = undefined;
    // One dropped connection is ordinary: tole closes any beyond its 32nd.
    if (this.online && failures < 2) return;
    const problem = `Cannot read ${this.#url}: ${messageOf(error)}. Check that tole serve is running.`;
    this.setHealth('unreachable', error instanceof NodError ? error.message : problem);
  }

  async #generation() {
    const now = this.world.clock.now();
    if (this.#probe && now - this.#probe.at < REPROBE_MS) return this.#probe;
    const { protocol } = await this.#client.read('/health', Health);
    if (protocol != null && protocol !== 1) {
      const spoken = JSON.stringify(protocol).slice(0, 20);
      throw new NodError(
        'refused',
        `This tole speaks protocol ${spoken}, and Nod knows only 1. Upgrade Nod.`,
      );
    }
    this.#probe = { current: protocol === 1, at: now };
    return this.#probe;
  }

  async #readQueue(): Promise<Row[]> {
    return (await this.#client.read('/approvals', Queue)).approvals.map(readRow);
  }

  #toAsk(row: Row): Ask {
    const { remoteId, sessionId, content, outcome } = row;
    return {
      remoteId,
      sessionId,
      content,
      outcome,
      ...rowTimes(row, this.#lastReadAt, this.world.clock.now()),
    };
  }
}
