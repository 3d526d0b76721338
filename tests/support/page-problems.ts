import type { BrowserContext, CDPSession } from 'playwright-core';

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
    if (errorMessage.startsWith('Uncaught')) problems.push(`In the service worker: ${errorMessage}`);
  });
  return problems;
}
