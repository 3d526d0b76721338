import { EventEmitter } from 'node:events';
import { isSamePerson } from '#protocol/approvers.ts';
import type { Device, Person } from '#protocol/device.ts';
import { NodError } from '#protocol/errors.ts';
import { nameKey } from '#protocol/names.ts';
import { proseLine } from '#protocol/text.ts';
import { type About, agentIdIn } from '../boxes/asker.ts';
import type { Store } from '../store/store.ts';
import type { Agents } from './agents.ts';
import type { Devices } from './devices.ts';

type Holder = Pick<Device, 'role' | 'person'>;

/** A request that names its approvers is theirs too, though the rest of its session is not. */
const isTheirs = (person: string | null, whose: string | null | undefined, { content }: About) =>
  whose === undefined ||
  (person !== null && (whose === person || !!content?.approvers?.some((name) => isSamePerson(name, person))));

/**
 * A person is a name that devices and agent tokens share, and lasts as long as one of them has it. Each name is stored
 * in one spelling, so that `===` compares people.
 */
export class People extends EventEmitter<{ removed: [name: string] }> {
  readonly #store: Store;
  readonly #devices: Devices;
  readonly #agents: Agents;

  constructor(store: Store, devices: Devices, agents: Agents) {
    super();
    this.#store = store;
    this.#devices = devices;
    this.#agents = agents;
  }

  /** The devices with no name are one person, whose name is null. A token with no name is nobody's. */
  all(): Person[] {
    const [devices, agents] = [this.#devices.all(), this.#agents.all().filter(({ person }) => person)];
    return [...new Set([...devices, ...agents].map(({ person }) => person))].map((name) => ({
      name,
      devices: devices.flatMap(({ id, role, person, ...its }) =>
        person === name ? { id, name: its.name, role, person } : [],
      ),
      agents: agents.flatMap((agent) => (agent.person === name ? { id: agent.id, name: agent.name } : [])),
    }));
  }

  /** Whether devices of more than one person are paired. Until then nothing speaks of people. */
  get isTeam() {
    return new Set(this.#devices.all().map(({ person }) => person)).size > 1;
  }

  /** By a name as it was typed. */
  find(typed: string): Person | undefined {
    const key = nameKey(proseLine(typed));
    return this.all().find(({ name }) => name !== null && nameKey(name) === key);
  }

  /** How a typed name is stored: as it is spelt already, if a device, a token or an unused code has it. */
  spell(typed: string | null | undefined): string | null {
    if (!typed) return null;
    const name = proseLine(typed);
    const sql = `SELECT person FROM (SELECT person FROM devices UNION ALL SELECT person FROM agent_people
      UNION ALL SELECT person FROM codes) WHERE person IS NOT NULL`;
    const known = this.#store.all<{ person: string }>(sql);
    return known.find(({ person }) => nameKey(person) === nameKey(name))?.person ?? name;
  }

  get(typed: string): Person & { name: string } {
    const person = this.find(typed);
    if (!person?.name) throw new NodError('not_found', 'There is no such person.');
    return { ...person, name: person.name };
  }

  /** Their tokens are revoked too. What those said stays with the owners, even once another person has the name. */
  remove(typed: string) {
    const { name, devices, agents } = this.get(typed);
    // In this order, a crash on the way leaves a person with less, who can be removed again.
    this.#store.run('DELETE FROM codes WHERE person = ?', name);
    this.#store.run(
      'UPDATE agent_people SET person = NULL WHERE person = ? AND agentId NOT IN (SELECT id FROM agents)',
      name,
    );
    for (const { id } of agents)
      this.#agents.revoke(id, () =>
        this.#store.run('UPDATE agent_people SET person = NULL WHERE agentId = ?', id),
      );
    for (const { id } of devices) this.#devices.revoke(id);
    this.emit('removed', name);
  }

  /** Whose agent it came from. Null for a person who has been removed, and undefined for what is everybody's. */
  whose(about: About): string | null | undefined {
    const agentId = agentIdIn(about);
    if (!agentId) return undefined;
    const sql = 'SELECT person FROM agent_people WHERE agentId = ?';
    return this.#store.get<{ person: string | null }>(sql, agentId)?.person;
  }

  sees({ role, person }: Holder, about: About): boolean {
    const whose = role === 'owner' ? undefined : this.whose(about);
    return isTheirs(person, whose, about);
  }

  /** Whether its pushes go to this device. Owners stand in for a person who has no device that can answer. */
  concerns({ role, person }: Holder, about: About): boolean {
    const whose = this.whose(about);
    if (isTheirs(person, whose, about)) return true;
    const canAnswer = "SELECT 1 FROM devices WHERE person = ? AND role <> 'viewer'";
    return role === 'owner' && !this.#store.get(canAnswer, whose);
  }
}
