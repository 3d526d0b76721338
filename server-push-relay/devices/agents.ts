import { EventEmitter } from 'node:events';
import { NodError } from '../protocol/errors.ts';
import { limits } from '../protocol/limits.ts';
import type { Agent } from '../protocol/spending.ts';
import { visibleLine } from '../protocol/text.ts';
import type { Store } from '../store/store.ts';
import type { Clock } from '../system/clock.ts';
import { newId, newToken, sha256 } from '../system/secrets.ts';

export type KnownAgent = Omit<Agent, 'unaskedTodayCents'>;

const SELECT = 'SELECT id, name, dailyCeilingCents, createdAt FROM agents';
const DEFAULT_CEILING_CENTS = 10_000;

/** The tokens that can ask the desk, and do nothing else. */
export class Agents extends EventEmitter<{ revoked: [KnownAgent] }> {
  readonly #store: Store;
  readonly #clock: Clock;

  constructor(store: Store, clock: Clock) {
    super();
    this.#store = store;
    this.#clock = clock;
  }

  all(): KnownAgent[] {
    return this.#store.all(`${SELECT} ORDER BY rowid`);
  }

  get(id: string): KnownAgent {
    const agent = this.#store.get<KnownAgent>(`${SELECT} WHERE id = ?`, id);
    if (!agent) throw new NodError('not_found', 'There is no such agent.');
    return agent;
  }

  byToken(token: string): KnownAgent | undefined {
    return this.#store.get(`${SELECT} WHERE tokenHash = ?`, sha256(token));
  }

  /** The token exists only in the result. */
  add(name: string, dailyCeilingCents = DEFAULT_CEILING_CENTS): { token: string; agent: KnownAgent } {
    if (this.all().length >= limits.agents)
      throw new NodError('limit', `There are ${limits.agents} agent tokens already. Revoke one first.`);
    const token = newToken('agent');
    const agent = { id: newId(6), name: visibleLine(name), dailyCeilingCents, createdAt: this.#clock.now() };
    this.#store.put('agents', 'id', { ...agent, tokenHash: sha256(token) });
    return { token, agent };
  }

  setCeiling(id: string, cents: number): KnownAgent {
    this.#store.run('UPDATE agents SET dailyCeilingCents = ? WHERE id = ?', cents, id);
    return this.get(id);
  }

  revoke(id: string) {
    const agent = this.get(id);
    this.#store.run('DELETE FROM agents WHERE id = ?', id);
    this.emit('revoked', agent);
  }
}
