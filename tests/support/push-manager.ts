import type { BrowserContext } from 'playwright-core';
import type { Subscriber } from './push-service.ts';

function replacePushManager() {
  if (!globalThis.PushManager) return;
  const revive = (held) =>
    held && {
      endpoint: held.endpoint,
      expirationTime: null,
      options: { userVisibleOnly: true, applicationServerKey: Uint8Array.from(held.serverKey).buffer },
      toJSON: () => ({ endpoint: held.endpoint, expirationTime: null, keys: held.keys }),
      unsubscribe: () => testPushManager('unsubscribe'),
    };
  const bytesOf = (key) =>
    typeof key === 'string'
      ? Array.from(atob(key.replaceAll('-', '+').replaceAll('_', '/')), (char) => char.charCodeAt(0))
      : Array.from(new Uint8Array(key));

  PushManager.prototype.getSubscription = async () => revive(await testPushManager('get'));
  PushManager.prototype.subscribe = async ({ applicationServerKey }) => {
    const held = await testPushManager('subscribe', bytesOf(applicationServerKey));
    if (!held) throw new DOMException('Registration failed - push service error', 'AbortError');
    return revive(held);
  };
}

/**
 * Chromium's own `pushManager.subscribe` needs Google's servers. This one hands pages the subscription last
 * offered, and until one is offered fails as a browser with no push service does.
 */
export async function fakePushManager(context: BrowserContext) {
  let offered: Subscriber['subscription'] | undefined;
  let held: object | null = null;
  const calls = {
    get: () => held,
    subscribe(serverKey: number[]) {
      held ??= offered ? { ...offered, serverKey } : null;
      return held;
    },
    unsubscribe() {
      held = null;
      return true;
    },
  };
  await context.exposeFunction('testPushManager', (call, serverKey) => calls[call](serverKey));
  await context.addInitScript(replacePushManager);
  return {
    offer(subscription: Subscriber['subscription']) {
      offered = subscription;
    },
    subscribe: calls.subscribe,
  };
}
