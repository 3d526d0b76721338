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

type Use = 'device' | 'passkey';

const hashOf = (typed: string) => sha256(typed.replace(/[\s\p{Pd}]/gu, '').toUpperCase());

/** One-use codes. Each turns into a device token, or lets a device enrol a passkey. */
export class Pairing {
  readonly #store: Store;
  readonly #devices: Devices;
  readonly #clock: Clock;

  constructor(store: Store, devices: Devices, clock: Clock) {
    this.#store = store;
    this.#devices = devices;
    this.#clock = clock;
  }

  /** A code ends with the device that asked for it. */
  issue(grants: Role | 'passkey', issuedBy: string | null = null): { code: string; expiresAt: number } {
    const code = Array.from({ length: CODE_LENGTH }, () => ALPHABET[randomInt(ALPHABET.length)]).join('');
    const now = this.#clock.now();
    const expiresAt = now + limits.pairingCodeMs;
    this.#store.transaction(() => {
      this.#store.run('DELETE FROM codes WHERE expiresAt <= ?', now);
      this.#store.put('codes', 'codeHash', { codeHash: hashOf(code), grants, issuedBy, expiresAt });
    });
    return { code, expiresAt };
  }

  /** `replaces` is the token of a pairing that ends as this one begins. */
  redeem(code: string, name: string, replaces?: string): PairReply {
    return this.#devices.replace(replaces, name, () => this.spend(code, 'device') as Role);
  }

  /** What a pairing code would grant. It stays unspent. */
  roleOf(code: string): Role {
    return this.#grantOf(code, 'device') as Role;
  }

  spend(code: string, use: Use): string {
    const grant = this.#grantOf(code, use);
    this.#store.run('DELETE FROM codes WHERE codeHash = ?', hashOf(code));
    return grant;
  }

  #grantOf(code: string, use: Use): string {
    const found = this.#store.get<{ grants: string }>(
      "SELECT grants FROM codes WHERE codeHash = ? AND expiresAt > ? AND (grants = 'passkey') = ?",
      hashOf(code),
      this.#clock.now(),
      Number(use === 'passkey'),
    );
    if (found) return found.grants;
    const command = use === 'device' ? 'nod pair' : 'nod passkey invite';
    throw new NodError('bad_code', `That code is wrong, used or expired. Run "${command}" for a new one.`);
  }
}
