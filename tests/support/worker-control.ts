import type { BrowserContext, Page } from 'playwright-core';
import { expect } from 'vitest';

/** Does to the app's service worker what only the browser itself can, through a blank tab's DevTools. */
export async function controlWorker(context: BrowserContext, blankTab: Page) {
  const cdp = await context.newCDPSession(blankTab);
  const versions = new Map();
  const scopes = new Map<string, string>();
  cdp.on('ServiceWorker.workerVersionUpdated', (update) => {
    for (const version of update.versions) versions.set(version.versionId, version);
  });
  cdp.on('ServiceWorker.workerRegistrationUpdated', ({ registrations }) => {
    for (const { registrationId, scopeURL } of registrations) scopes.set(registrationId, scopeURL);
  });
  await cdp.send('ServiceWorker.enable');

  // Some builds of Chromium come with extensions, which have workers too.
  const ours = () => [...versions.values()].filter(({ scriptURL }) => scriptURL.startsWith('http'));
  const active = () => ours().findLast(({ status }) => status === 'activated');

  async function activated() {
    await expect.poll(active, { message: 'the service worker never activated' }).toBeDefined();
    const { scriptURL, registrationId } = active();
    return { origin: new URL(scriptURL).origin, registrationId };
  }

  return {
    cdp,
    activated,

    async running() {
      const { registrationId } = await activated();
      await cdp.send('ServiceWorker.startWorker', { scopeURL: scopes.get(registrationId) });
      await expect.poll(() => active().runningStatus).toBe('running');
      await expect.poll(() => context.serviceWorkers()).not.toEqual([]);
      return context.serviceWorkers().at(-1);
    },

    async stop() {
      await activated();
      await cdp.send('ServiceWorker.stopAllWorkers');
      await expect.poll(() => ours().filter(({ runningStatus }) => runningStatus !== 'stopped')).toEqual([]);
    },

    async sync(tag: string) {
      await cdp.send('ServiceWorker.dispatchSyncEvent', { ...(await activated()), tag, lastChance: true });
    },

    async push(data: string) {
      await cdp.send('ServiceWorker.deliverPushMessage', { ...(await activated()), data });
    },
  };
}
