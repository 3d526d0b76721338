import type { Page } from 'playwright-core';
import { expect } from 'vitest';
import { openPhone, type PhoneOptions } from '../support/phone.ts';
import { type RelayOptions, startRelay } from '../support/relay-process.ts';
import { startGateway } from './gateway.ts';

export const DECISION = /^POST .*\/decision$/;
export const LONG_POLL = /api\/state.*wait=25/;

/** Everything in the page's IndexedDB, by store. */
export const storedIn = (page: Page): Promise<Record<string, object[]>> =>
  page.evaluate(async () => {
    const result = (request) =>
      new Promise((resolve, reject) =>
        Object.assign(request, { onsuccess: () => resolve(request.result), onerror: reject }),
      );
    const db = await result(indexedDB.open(`nod-cache:${location.pathname}`));
    const tx = db.transaction(db.objectStoreNames);
    const stores = [...db.objectStoreNames].map(async (name) => [
      name,
      await result(tx.objectStore(name).getAll()),
    ]);
    return Object.fromEntries(await Promise.all(stores).finally(() => db.close()));
  });

/** A paired phone that reaches a real relay through a gateway, under a sub-path, and a second device. */
export async function startScene(phoneOptions: PhoneOptions = {}, relayOptions: RelayOptions = {}) {
  const relay = await startRelay(relayOptions);
  const gateway = await startGateway({ '/nod': relay.url });
  const [phone, laptop] = await Promise.all([
    openPhone(relay, { url: `${gateway.origin}/nod`, ...phoneOptions }),
    relay.pair({ name: 'Laptop' }),
  ]);
  const find = async (question: string) =>
    (await laptop.api('GET', '/api/state')).body.approvals.find(({ detail }) => detail.includes(question));

  return {
    relay,
    gateway,
    phone,
    laptop,
    stored: () => storedIn(phone.page),
    statusOf: async (question: string) => (await find(question)).status,
    shows: (text: string | RegExp) => phone.page.getByText(text).first().waitFor(),

    /** Puts a question to the desk, and resolves with its approval. */
    async ask(question: string, ...flags: string[]) {
      relay.nod('ask', question, ...flags);
      await expect.poll(() => find(question)).toBeDefined();
      return find(question);
    },

    answerOnLaptop: ({ id, digest }, decision: string) =>
      laptop.api('POST', `/api/approvals/${id}/decision`, { decision, digest }),
  };
}
