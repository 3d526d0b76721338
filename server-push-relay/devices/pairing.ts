import { randomInt } from 'node:crypto';
import type { PairReply } from '../protocol/device.ts';
import { NodError } from '../protocol/errors.ts';
import { limits } from '../protocol/limits.ts';
import type { Role } from '../protocol/roles.ts';
import type { Store } from '../store/store.ts';
import type { Clock } from '../system/clock.ts';
import { sha256 } from '../system/secrets.ts';
import type { Devices } from './devices.ts';

// No 0, O, 1, I or L, which are mistaken for each other.
const ALPHABET = '23456789ABCDEFGHJKMNPQRSTUVWXYZ';
const CODE_LENGTH = 8;

const hashOf = (typed: string) => sha256(typed.replace(/[\s\p{Pd}]/gu, '').toUpperCase());

/** One-use codes that turn into device tokens. */
export class Pairing {
  readonly #store: Store;
  readonly #devices: Devices;
  readonly #clock: Clock;

  constructor(store: Store, devices: Devices, clock: Clock) {
    this.#store = store;
    this.#devices = devices;
    this.#clock = clock;
  }

  issue(role: Role): { code: string; expiresAt: number } {
    const code = Array.from({ length: CODE_LENGTH }, () => ALPHABET[randomInt(ALPHABET.length)]).join('');
    const now = this.#clock.now();
    const expiresAt = now + limits.pairingCodeMs;
    this.#store.transaction(() => {
      this.#store.run('DELETE FROM pairing_codes WHERE expiresAt <= ?', now);
      this.#store.put('pairing_codes', 'codeHash', { codeHash: hashOf(code), role, expiresAt });
    });
    return { code, expiresAt };
  }

  redeem(code: string, name: string): PairReply {
    return this.#store.transaction(() => {
      const sql = 'DELETE FROM pairing_codes WHERE codeHash = ? AND expiresAt > ? RETURNING role';
      const spent = this.#store.get<{ role: Role }>(sql, hashOf(code), this.#clock.now());
      if (!spent)
        throw new NodError('bad_code', 'That code is wrong, used or expired. Run "nod pair" for a new one.');
      return this.#devices.add(name, spent.role);
    });
  }
}
