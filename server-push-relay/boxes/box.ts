import { EventEmitter } from 'node:events';
import type { ApprovalContent, Verdict } from '../protocol/approval.ts';
import type { BoxInfo, BoxStatus } from '../protocol/box.ts';
import type { World } from '../system/world.ts';

export interface Outcome {
  status: 'approved' | 'denied' | 'expired' | 'withdrawn';
  /** Who answered, where the box knows. */
  by?: string;
  reason?: string;
}

/** A box's question, as the box has it now. Times are on the relay's clock. */
export interface Ask {
  remoteId: string;
  sessionId: string | null;
  content: ApprovalContent;
  createdAt: number;
  expiresAt: number | null;
  /** Null while it is pending. */
  outcome: Outcome | null;
}

export interface AskReport {
  asks: Ask[];
  /** True when every pending ask is listed, so that one left out is gone. */
  complete: boolean;
  /** When the reading began. Anything later may not be in it. */
  readAt: number;
}

export interface BoxSession {
  id: string;
  busy: boolean;
}

export type Delivery =
  /** `elsewhere`: the box already had this outcome from someone else. */
  | { result: 'settled'; outcome: Outcome; elsewhere?: boolean }
  | { result: 'refused'; reason: string }
  /** The box provably did not get it. */
  | { result: 'unsent' }
  /** It may have arrived. `mayBeOpen`: the box may even still be working on it. */
  | { result: 'unknown'; mayBeOpen: boolean };

/** A fresh look at one ask. Its `decide` posts a verdict for exactly the content that was read, and never throws. */
export interface Sighting extends Ask {
  decide(verdict: Verdict, by: string): Promise<Delivery>;
}

interface BoxEvents {
  asks: [AskReport];
  sessions: [BoxSession[]];
  info: [];
}

export interface BoxIdentity {
  id: string;
  name: string;
}

/** A back end. Only its own folder knows its wire format. */
export abstract class Box extends EventEmitter<BoxEvents> {
  abstract readonly kind: BoxInfo['kind'];
  /** How long a post that got no reply could still take effect. Zero where a repeat is harmless. */
  abstract readonly postLingersMs: number;
  readonly id: string;
  readonly name: string;
  protected readonly world: World;
  #health: Pick<BoxInfo, 'status' | 'since' | 'problem'>;

  constructor({ id, name }: BoxIdentity, world: World) {
    super();
    this.id = id;
    this.name = name;
    this.world = world;
    this.#health = { status: 'unreachable', since: world.clock.now(), problem: 'Connecting…' };
  }

  get online() {
    return this.#health.status === 'online';
  }

  info(): BoxInfo {
    return { id: this.id, name: this.name, kind: this.kind, ...this.#health };
  }

  abstract start(): void;
  abstract stop(): void;

  /** Undefined when the box no longer has it. Throws when the box cannot be read. */
  abstract look(remoteId: string): Promise<Sighting | undefined>;

  /** What became of an ask that the box no longer lists. */
  abstract explainGone(ask: Pick<Ask, 'remoteId' | 'expiresAt'>): Outcome;

  protected setHealth(status: BoxStatus, problem: string | null = null) {
    const before = this.#health;
    if (before.status === status && before.problem === problem) return;
    this.#health = {
      status,
      problem,
      since: before.status === status ? before.since : this.world.clock.now(),
    };
    if (this.kind !== 'desk') this.world.log(`${this.name} is ${status}.${problem ? ` ${problem}` : ''}`);
    this.emit('info');
  }
}

export const statusFor = (verdict: Verdict) => (verdict === 'allow' ? 'approved' : 'denied');
