import { EventEmitter } from 'node:events';
import type { Device } from '../protocol/device.ts';
import { NodError } from '../protocol/errors.ts';
import { limits } from '../protocol/limits.ts';
import type { Role } from '../protocol/roles.ts';
import { visibleLine } from '../protocol/text.ts';
import type { Store } from '../store/store.ts';
import { newId, newToken, sha256 } from '../system/secrets.ts';
import { attempt, type World } from '../system/world.ts';

export interface PairedDevice extends Device {
  pairedAt: number;
  lastSeenAt: number | null;
}

const SELECT = 'SELECT id, name, role, pairedAt, lastSeenAt FROM devices';
const SEEN_PRECISION_MS = 60_000;

export class Devices extends EventEmitter<{ revoked: [id: string] }> {
  readonly #store: Store;
  readonly #world: World;

  constructor(store: Store, world: World) {
    super();
    this.#store = store;
    this.#world = world;
  }

  all(): PairedDevice[] {
    return this.#store.all(`${SELECT} ORDER BY pairedAt, rowid`);
  }

  get(id: string): PairedDevice | undefined {
    return this.#store.get(`${SELECT} WHERE id = ?`, id);
  }

  byToken(token: string): PairedDevice | undefined {
    return this.#store.get(`${SELECT} WHERE tokenHash = ?`, sha256(token));
  }

  /** The token exists only in the result. */
  add(name: string, role: Role): { token: string; device: Device } {
    if (this.all().length >= limits.devices) {
      throw new NodError('limit', `${limits.devices} devices are already paired. Revoke one first.`);
    }
    const token = newToken('nod');
    const device = { id: newId(5), name: visibleLine(name), role };
    this.#store.put('devices', 'id', {
      ...device,
      tokenHash: sha256(token),
      pairedAt: this.#world.clock.now(),
    });
    return { token, device };
  }

  markSeen({ id, lastSeenAt }: PairedDevice) {
    const now = this.#world.clock.now();
    if (now - (lastSeenAt ?? 0) < SEEN_PRECISION_MS) return;
    // Reading has to keep working on a full disk.
    attempt(this.#world, 'note when a device was last seen', () => {
      this.#store.run('UPDATE devices SET lastSeenAt = ? WHERE id = ?', now, id);
    });
  }

  revoke(id: string) {
    if (!this.#store.run('DELETE FROM devices WHERE id = ?', id)) {
      throw new NodError('not_found', 'There is no such device.');
    }
    this.emit('revoked', id);
  }
}
