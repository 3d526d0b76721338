import type { Boxes } from '../boxes/boxes.ts';
import type { Devices } from '../devices/devices.ts';
import type { Ledger } from '../inbox/ledger.ts';
import { messageOf } from '../protocol/errors.ts';
import type { PushSubscriptionRequest } from '../protocol/push.ts';
import type { Store } from '../store/store.ts';
import { Bell } from '../system/bell.ts';
import { backoff } from '../system/clock.ts';
import type { World } from '../system/world.ts';
import type { EndpointGuard } from './endpoint-guard.ts';
import type { Announce } from './news.ts';
import { PushQueue } from './queue.ts';
import { resultOf } from './result.ts';
import { Subscriptions } from './subscriptions.ts';
import type { Vapid } from './vapid.ts';
import { webPushRequest } from './web-push.ts';

interface Parts {
  store: Store;
  ledger: Ledger;
  boxes: Boxes;
  devices: Devices;
  guard: EndpointGuard;
  vapid: Vapid;
  publicUrl(): string;
  world: World;
}

const LONGEST_RETRY_MS = 5 * 60_000;

/** Sends each device what the queue says it is owed. */
export class Notifier {
  readonly subscriptions: Subscriptions;
  readonly #parts: Parts;
  readonly #queue: PushQueue;
  /** One sender per device, so that a slow endpoint delays only itself. */
  readonly #senders = new Map<string, AbortController>();
  #running = false;

  constructor(parts: Parts) {
    this.#parts = parts;
    this.#queue = new PushQueue(parts.store, parts.ledger, parts.boxes);
    this.subscriptions = new Subscriptions(parts.store);
    parts.ledger.on('change', (entry) => entry.status === 'pending' && this.#wakeAll());
    parts.devices.on('revoked', (id) => this.#halt(id));
  }

  start() {
    this.#running = true;
    this.#parts.store.run(
      'DELETE FROM push_sent WHERE approvalId NOT IN (SELECT id FROM approvals WHERE settledAt IS NULL)',
    );
    this.#wakeAll();
  }

  stop() {
    this.#running = false;
    for (const deviceId of [...this.#senders.keys()]) this.#halt(deviceId);
  }

  readonly announce: Announce = (notice, to) => {
    const { store, devices, world } = this.#parts;
    const listeners = devices
      .all()
      .filter((device) => to(device) && this.subscriptions.get(device.id)?.active);
    store.transaction(() => {
      for (const { id } of listeners) this.#queue.addNews(id, notice, world.clock.now());
    });
    this.#wakeAll();
  };

  subscribe(deviceId: string, request: PushSubscriptionRequest) {
    this.#parts.guard.check(request.endpoint);
    const moved = this.subscriptions.get(deviceId)?.endpoint !== request.endpoint;
    this.subscriptions.set(deviceId, request);
    if (moved) this.#halt(deviceId);
    this.#wakeAll();
  }

  unsubscribe(deviceId: string) {
    this.subscriptions.remove(deviceId);
    this.#halt(deviceId);
  }

  #halt(deviceId: string) {
    this.#senders.get(deviceId)?.abort();
    this.#senders.delete(deviceId);
  }

  #wakeAll() {
    for (const { deviceId } of this.#running ? this.subscriptions.active() : []) {
      if (this.#senders.has(deviceId)) continue;
      const sender = new AbortController();
      this.#senders.set(deviceId, sender);
      this.#drain(deviceId, sender.signal).catch((error) => {
        this.#parts.world.log(`Could not send a push: ${messageOf(error)}`);
        if (!sender.signal.aborted) this.#senders.delete(deviceId);
      });
    }
  }

  async #drain(deviceId: string, signal: AbortSignal) {
    const { store, ledger, devices, guard, vapid, world } = this.#parts;
    for (let failures = 0; !signal.aborted; ) {
      const [device, subscription, now] = [
        devices.get(deviceId),
        this.subscriptions.get(deviceId),
        world.clock.now(),
      ];
      const due = device && subscription?.active ? this.#queue.next(device, now) : undefined;
      if (!subscription || !due) return void this.#senders.delete(deviceId);

      const { notice } = due;
      const context = { vapid, publicUrl: this.#parts.publicUrl(), pending: ledger.pending().length, now };
      const result = await resultOf(guard.send({ ...webPushRequest(subscription, notice, context), signal }));
      if (signal.aborted) return;

      store.transaction(() => {
        this.subscriptions.noteResult(
          subscription.endpoint,
          context.now,
          result.error,
          result.kind === 'gone',
        );
        if (result.kind === 'accepted' || result.kind === 'rejected') due.done();
      });
      failures = result.kind === 'retry' ? failures + 1 : 0;
      if (result.kind !== 'retry') continue;
      const pause = Math.max(result.afterMs ?? 0, backoff(failures, 1_000, 60_000));
      await new Bell(world.clock).sleep(Math.min(pause, LONGEST_RETRY_MS), signal);
    }
  }
}
