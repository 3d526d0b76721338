import { ECDH } from 'node:crypto';
import type { PushStatus } from '../protocol/device.ts';
import { NodError } from '../protocol/errors.ts';
import type { PushSubscriptionRequest } from '../protocol/push.ts';
import type { Store } from '../store/store.ts';

export interface Subscription {
  deviceId: string;
  endpoint: string;
  p256dh: string;
  auth: string;
  appUrl: string | null;
  active: number;
  lastAttemptAt: number | null;
  lastError: string | null;
}

/** Clients differ on padding and alphabet; Node's decoder takes them all. */
function readKeys({ keys }: PushSubscriptionRequest) {
  const auth = Buffer.from(keys.auth, 'base64url');
  if (auth.length < 16) throw new NodError('invalid', 'keys.auth must be 16 bytes in base64url.');
  try {
    const point = Buffer.from(keys.p256dh, 'base64url');
    const p256dh = ECDH.convertKey(point, 'prime256v1', undefined, 'base64url', 'uncompressed') as string;
    if (p256dh.length > 2) return { p256dh, auth: auth.toString('base64url') };
  } catch {
    // Falls to the same answer as an empty key.
  }
  throw new NodError('invalid', 'keys.p256dh must be a P-256 public key in base64url.');
}

export class Subscriptions {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  get(deviceId: string): Subscription | undefined {
    return this.#store.get('SELECT * FROM push_subscriptions WHERE deviceId = ?', deviceId);
  }

  active(): Subscription[] {
    return this.#store.all('SELECT * FROM push_subscriptions WHERE active');
  }

  set(deviceId: string, request: PushSubscriptionRequest) {
    const { endpoint } = request;
    const appUrl = request.appUrl ? new URL('.', request.appUrl).href : null;
    const keys = readKeys(request);
    this.#store.transaction(() => {
      // A browser that paired again keeps its endpoint, and would otherwise be told everything twice.
      this.#store.run(
        'DELETE FROM push_subscriptions WHERE (endpoint = ?) <> (deviceId = ?)',
        endpoint,
        deviceId,
      );
      this.#store.put('push_subscriptions', 'deviceId', { deviceId, endpoint, ...keys, appUrl, active: 1 });
    });
  }

  remove(deviceId: string) {
    this.#store.run('DELETE FROM push_subscriptions WHERE deviceId = ?', deviceId);
  }

  noteResult(endpoint: string, at: number, error: string | null, gone: boolean) {
    const sql =
      'UPDATE push_subscriptions SET lastAttemptAt = ?, lastError = ?, active = ? WHERE endpoint = ?';
    this.#store.run(sql, at, error, gone ? 0 : 1, endpoint);
  }

  status(deviceId: string): PushStatus | null {
    const subscription = this.get(deviceId);
    if (!subscription) return null;
    const { endpoint, active, lastAttemptAt, lastError } = subscription;
    return { endpointHost: new URL(endpoint).host, active: active === 1, lastAttemptAt, lastError };
  }
}
