import type { AgentOffer, Session } from '#protocol/session.ts';
import type { Usage } from '#protocol/usage.ts';
import type { Store } from '../../store/store.ts';
import { parseStored } from '../../store/stored-json.ts';
import { mask } from '../../system/mask/mask.ts';
import type { Modes } from './modes.ts';
import type { Greeting } from './wire.ts';

/** What the box keeps of a session, so that it can be listed, read and taken up with no agent running. */
export interface SessionRecord {
  id: string;
  /** The agent's id for it, which is `id` unless that was taken, or a new session has taken over. */
  remoteId: string;
  /** The id to take it up by, once the agent saves it under another than `remoteId`, as after `/clear`. */
  conversationId?: string;
  /** The session that has taken over has yet to be told what came before. */
  isForgotten?: boolean;
  folder: string;
  /** In a worktree, what stands for the box's workspace. */
  workspace?: string;
  title: string | null;
  live: boolean;
  updatedAt: number;
  turns: number;
  /** Its mode here is the one that it resumes in. */
  modes?: Modes;
  /** The mode that a person put it in, or that it started in, or one that asks which the agent has moved to since. */
  chosenMode?: string;
  /** It resumes with these. */
  options?: Session['options'];
  /** Kept only while it is live, as these lists can be long. */
  offer?: Omit<AgentOffer, 'mode'>;
  /** What its agent has left running in the background. */
  jobs?: string[];
  usage?: Usage;
  /** The agent's running total in dollars, as last heard. */
  cost?: number;
}

/** What the agent last said that it can do, and what it last offered a new session. */
interface OfAgent {
  greeting: Greeting;
  offer: AgentOffer;
}

export class Records {
  readonly #store: Store;
  readonly #boxId: string;

  constructor(store: Store, boxId: string) {
    this.#store = store;
    this.#boxId = boxId;
  }

  read<Key extends keyof OfAgent>(key: Key): OfAgent[Key] | undefined {
    const sql = 'SELECT value FROM box_records WHERE boxId = ? AND key = ?';
    const row = this.#store.get<{ value: string }>(sql, this.#boxId, key);
    return row && parseStored(row.value);
  }

  write<Key extends keyof OfAgent>(key: Key, value: OfAgent[Key]) {
    const row = { boxId: this.#boxId, key, value: JSON.stringify(value) };
    this.#store.relaxed(() => this.#store.put('box_records', 'boxId, key', row));
  }

  /** Every id under which the agent may list a session that is stored here. */
  knownIds(): Set<string | null> {
    const sql = `SELECT id, record ->> 'remoteId', record ->> 'conversationId' FROM acp_sessions
      WHERE boxId = ? AND json_valid(record)`;
    return new Set(this.#store.all<object>(sql, this.#boxId).flatMap(Object.values));
  }

  find(id: string): SessionRecord | undefined {
    return this.#where('id = ?', id)[0];
  }

  live(unusedSince = Number.MAX_SAFE_INTEGER) {
    return this.#where('live AND updatedAt <= ?', unusedSince);
  }

  newest(count: number, skipped: number) {
    return this.#where('true ORDER BY updatedAt DESC, id LIMIT ? OFFSET ?', count, skipped);
  }

  freeId(remoteId: string, number = 1): string {
    const id = number === 1 ? remoteId : `${remoteId}-${number}`;
    return this.find(id) ? this.freeId(remoteId, number + 1) : id;
  }

  save(record: SessionRecord) {
    const { id, live, updatedAt, title } = record;
    const row = {
      boxId: this.#boxId,
      id,
      live: Number(live),
      updatedAt,
      record: JSON.stringify({
        ...record,
        title: title && mask(title),
        offer: live ? record.offer : undefined,
      }),
    };
    this.#store.relaxed(() => this.#store.put('acp_sessions', 'boxId, id', row));
  }

  #where(condition: string, ...values: unknown[]): SessionRecord[] {
    const sql = `SELECT record FROM acp_sessions WHERE boxId = ? AND ${condition}`;
    return this.#store
      .all<{ record: string }>(sql, this.#boxId, ...values)
      .map(({ record }) => parseStored(record));
  }
}
