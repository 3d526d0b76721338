import type { BrowserContext, CDPSession } from 'playwright-core';

/** Rejecting a `sync` event is how a worker asks for another, and Chromium reports that as uncaught. */
const ASKS_FOR_ANOTHER_SYNC = 'The outbox is not empty yet.';

/** Collects uncaught errors and Content-Security-Policy violations, from every page and the service worker. */
export function collectProblems(context: BrowserContext, workerDevtools: CDPSession) {
  const problems: string[] = [];
  context.on('weberror', (event) => problems.push(event.error().stack || String(event.error())));
  context.on('console', (message) => {
    if (/Content.Security.Policy|Trusted ?(Type|HTML|Script)/i.test(message.text())) {
      problems.push(message.text());
    }
  });
  workerDevtools.on('ServiceWorker.workerErrorReported', ({ errorMessage: { errorMessage } }) => {
    if (!errorMessage.startsWith('Uncaught') || errorMessage.endsWith(ASKS_FOR_ANOTHER_SYNC)) return;
    problems.push(`In the service worker: ${errorMessage}`);
  });
  return problems;
}
