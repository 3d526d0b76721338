import { EventEmitter } from 'node:events';
import { NodError } from '#protocol/errors.ts';
import { limits } from '#protocol/limits.ts';
import type { Agent } from '#protocol/spending.ts';
import { proseLine } from '#protocol/text.ts';
import { DEFAULT_CEILING_CENTS, isLocalUser, LOCAL_USER } from '../boxes/asker.ts';
import type { Store } from '../store/store.ts';
import { newId, newToken, sha256 } from '../system/secrets.ts';
import { attempt, type World } from '../system/world.ts';
import { distinctName, numberNamesakes } from './distinct-names.ts';

export type KnownAgent = Omit<Agent, 'unaskedTodayCents'>;

const SELECT = `SELECT id, name, person, dailyCeilingCents, createdAt
  FROM agents LEFT JOIN agent_people ON agentId = id`;
const TERMINAL_CEILING = 'terminalCeilingCents';
/** What a card calls the relay's own user, for whom no token may pass. */
const RESERVED_NAMES = [LOCAL_USER.name];

/** The tokens that can ask the desk, and do nothing else. */
export class Agents extends EventEmitter<{ revoked: [KnownAgent] }> {
  readonly #store: Store;
  readonly #world: World;

  constructor(store: Store, world: World) {
    super();
    this.#store = store;
    this.#world = world;
    attempt(world, 'number the agents that share a name', () =>
      numberNamesakes(store, 'agents', RESERVED_NAMES),
    );
  }

  all(): KnownAgent[] {
    return this.#store.all(`${SELECT} ORDER BY agents.rowid`);
  }

  /** It has no token, and any script of the relay's user can be it, so it has a ceiling like the others. */
  terminal(): KnownAgent {
    const dailyCeilingCents = this.#store.setting<number>(TERMINAL_CEILING) ?? LOCAL_USER.dailyCeilingCents;
    return { ...LOCAL_USER, person: null, dailyCeilingCents, createdAt: 0 };
  }

  get(id: string): KnownAgent {
    if (id === LOCAL_USER.id) return this.terminal();
    const agent = this.#store.get<KnownAgent>(`${SELECT} WHERE id = ?`, id);
    if (!agent) throw new NodError('not_found', 'There is no such agent.');
    return agent;
  }

  byToken(token: string): KnownAgent | undefined {
    return this.#store.get(`${SELECT} WHERE tokenHash = ?`, sha256(token));
  }

  /** The token exists only in the result. A name that is taken gets a number. `person` is as `People.spell` gives it. */
  add(
    name: string,
    dailyCeilingCents = DEFAULT_CEILING_CENTS,
    person: string | null = null,
  ): { token: string; agent: KnownAgent } {
    const names = this.all().map((agent) => agent.name);
    if (names.length >= limits.agents)
      throw new NodError('limit', `There are ${limits.agents} agent tokens already. Revoke one first.`);
    const token = newToken('agent');
    const agent = {
      id: newId(6),
      name: distinctName(proseLine(name), [...RESERVED_NAMES, ...names]),
      dailyCeilingCents,
      createdAt: this.#world.clock.now(),
    };
    this.#store.transaction(() => {
      this.#store.put('agents', 'id', { ...agent, tokenHash: sha256(token) });
      if (person) this.#store.put('agent_people', 'agentId', { agentId: agent.id, person });
    });
    return { token, agent: { ...agent, person } };
  }

  setCeiling(id: string, cents: number): KnownAgent {
    if (id === LOCAL_USER.id) this.#store.saveSetting(TERMINAL_CEILING, cents);
    else this.#store.run('UPDATE agents SET dailyCeilingCents = ? WHERE id = ?', cents, id);
    return this.get(id);
  }

  /** `also` is done in the same transaction. */
  revoke(id: string, also?: () => void) {
    const agent = this.get(id);
    if (isLocalUser(agent))
      throw new NodError(
        'invalid',
        'The terminal has no token, so it cannot be revoked. Lower its ceiling instead.',
      );
    this.#store.transaction(() => {
      this.#store.run('DELETE FROM agents WHERE id = ?', id);
      also?.();
    });
    this.emit('revoked', agent);
  }
}
