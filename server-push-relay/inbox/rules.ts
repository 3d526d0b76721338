import { NodError } from '#protocol/errors.ts';
import { limits } from '#protocol/limits.ts';
import type { Rule } from '#protocol/rule.ts';
import { clip } from '#protocol/text.ts';
import type { Store } from '../store/store.ts';
import type { Clock } from '../system/clock.ts';
import { newId } from '../system/secrets.ts';
import { attempt, type World } from '../system/world.ts';
import type { Entry } from './entry.ts';
import type { Ledger } from './ledger.ts';
import { reachOf } from './rule-scope.ts';

export type KeptRule = Rule & { deviceId: string };

const SELECT = `SELECT rules.id, label, boxId, sessionId, expiresAt, name AS madeBy, command, deviceId
  FROM rules JOIN devices ON devices.id = deviceId WHERE endedAt IS NULL AND expiresAt > ?`;

/** The standing allows that people have made. One ends with its time, by hand, or with its maker's device. */
export class Rules {
  readonly #store: Store;
  readonly #clock: Clock;

  constructor(store: Store, clock: Clock) {
    this.#store = store;
    this.#clock = clock;
  }

  all(): Rule[] {
    return this.#select('ORDER BY rules.rowid').map(({ deviceId: _deviceId, ...rule }) => rule);
  }

  isLive(id: string) {
    return this.#select('AND rules.id = ?', id).length > 0;
  }

  covering(entry: Entry) {
    const scope = reachOf(entry)?.scope;
    const { boxId, sessionId } = entry;
    return scope
      ? this.#select('AND boxId = ? AND sessionId = ? AND scope = ?', boxId, sessionId, scope)[0]
      : undefined;
  }

  /** From an allow that asked for it, unless the same rule has been ended since that tap. Its hours count from the tap. */
  make(entry: Entry) {
    const { boxId, sessionId, answeredByDeviceId: deviceId, answeredAt } = entry;
    const reach = reachOf(entry);
    if (!reach || !this.#store.get('SELECT 1 FROM devices WHERE id = ?', deviceId)) return;
    const { offer, scope, command } = reach;
    const sql = 'SELECT 1 FROM rules WHERE boxId = ? AND sessionId = ? AND scope = ? AND endedAt >= ?';
    if (this.#store.get(sql, boxId, sessionId, scope, answeredAt)) return;
    const label = command === null ? offer.label : `Run ${clip(command, 80)}`;
    const expiresAt = (answeredAt ?? 0) + limits.ruleLifeMs;
    this.#store.transaction(() => {
      this.#store.run('DELETE FROM rules WHERE expiresAt <= ?', this.#clock.now());
      const rule = { id: newId(6), boxId, sessionId, scope, label, command, deviceId, expiresAt };
      this.#store.put('rules', 'boxId, sessionId, scope', { ...rule, endedAt: null });
    });
  }

  end(id: string) {
    if (
      !this.#store.run('UPDATE rules SET endedAt = ? WHERE id = ? AND endedAt IS NULL', this.#clock.now(), id)
    )
      throw new NodError('not_found', 'That rule has already ended.');
  }

  /** Those of one box, or all. */
  endAll(boxId: string | null = null) {
    this.#store.run('DELETE FROM rules WHERE boxId = coalesce(?, boxId)', boxId);
  }

  #select(rest: string, ...values: unknown[]) {
    return this.#store.all<KeptRule>(`${SELECT} ${rest}`, this.#clock.now(), ...values);
  }
}

/** Makes the rule that a confirmed allow asked for, and has `allow` answer each request that a rule covers. */
export function followRules(
  ledger: Ledger,
  rules: Rules,
  isGated: (entry: Entry) => boolean,
  allow: (entry: Entry, rule: KeptRule) => void,
  world: World,
) {
  // An ending can be announced twice, and must not bring back a rule that was ended in between.
  const promised = new Set(ledger.open().flatMap(({ id, remember }) => (remember ? id : [])));

  function follow(changed: Entry) {
    const { id, boxId, sessionId, status, remember, ranNothing } = changed;
    if (status === 'sending') return void (remember && promised.add(id));
    const makesRule =
      promised.delete(id) && status === 'approved' && remember && !ranNothing && !isGated(changed);
    if (makesRule) rules.make(changed);
    for (const entry of makesRule ? ledger.open(boxId) : [ledger.getOpen(id)]) {
      // One that is asked again, as after the box refused, is for a person.
      if (entry?.status !== 'pending' || entry.sessionId !== sessionId || entry.reason || isGated(entry))
        continue;
      const rule = rules.covering(entry);
      if (rule) allow(entry, rule);
    }
  }
  // After every listener has heard of the change, and before any push or poll can tell of it.
  ledger.on(
    'change',
    (entry) => entry.act && queueMicrotask(() => attempt(world, 'apply a rule', () => follow(entry))),
  );
}
