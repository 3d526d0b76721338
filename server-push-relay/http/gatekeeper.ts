import type { Devices } from '../devices/devices.ts';
import { NodError } from '../protocol/errors.ts';
import { limits } from '../protocol/limits.ts';
import { hasRole } from '../protocol/roles.ts';
import type { Clock } from '../system/clock.ts';
import { sha256 } from '../system/secrets.ts';
import { RateLimit } from './rate-limit.ts';
import type { Access, Caller } from './route.ts';

function allows(access: Exclude<Access, 'anyone'>, caller: Caller): boolean {
  if (caller.kind === 'terminal') return access === 'terminal' || access === 'admin';
  if (caller.kind === 'stranger' || access === 'terminal') return false;
  return hasRole(caller.device.role, access === 'admin' ? 'owner' : access);
}

export const unauthorized = () => new NodError('unauthorized', 'This device is not paired. Pair it again.');

/** Who is calling, and whether they may. Where a request comes from grants nothing. */
export class Gatekeeper {
  readonly #devices: Devices;
  readonly #terminalTokenHash: string;
  readonly #requests: RateLimit;
  readonly #failedLogins: RateLimit;

  constructor(devices: Devices, terminalToken: string, clock: Clock) {
    const { requestsPerSecond, failedLoginsPerMinute } = limits;
    this.#devices = devices;
    this.#terminalTokenHash = sha256(terminalToken);
    this.#requests = new RateLimit(2 * requestsPerSecond, requestsPerSecond, clock);
    this.#failedLogins = new RateLimit(failedLoginsPerMinute, failedLoginsPerMinute / 60, clock);
  }

  admit(access: Access, authorization: string | undefined, address: string): Caller {
    if (access === 'anyone') return { kind: 'stranger' };
    const caller = this.identify(authorization);
    // A good token never meets this limit: behind a proxy, a stranger and the owner share an address.
    if (caller.kind === 'stranger') {
      throw this.#failedLogins.take(address)
        ? unauthorized()
        : new NodError('limit', 'Too many wrong tokens. Wait a minute.');
    }
    if (caller.kind === 'device' && !this.#requests.take(caller.device.id)) {
      throw new NodError('limit', `More than ${limits.requestsPerSecond} requests a second. Slow down.`);
    }
    if (allows(access, caller)) return caller;
    if (access === 'terminal') throw new NodError('forbidden', "Only the relay's own terminal can do that.");
    throw new NodError(
      'forbidden',
      `That needs a device with the ${access === 'admin' ? 'owner' : access} role.`,
    );
  }

  identify(authorization = ''): Caller {
    const token = /^bearer +(\S+)$/i.exec(authorization)?.[1];
    if (!token) return { kind: 'stranger' };
    if (sha256(token) === this.#terminalTokenHash) return { kind: 'terminal' };
    const device = this.#devices.byToken(token);
    return device ? { kind: 'device', device } : { kind: 'stranger' };
  }
}
