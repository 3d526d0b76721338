import type { OpenRoute } from '../client/commands.ts';
import { appUrl } from '../client/scope.ts';

declare const self: ServiceWorkerGlobalScope;

export const routeTo = (approvalId?: string) =>
  approvalId ? `#/approvals/${encodeURIComponent(approvalId)}` : '#/';

const isApp = ({ url }: WindowClient) =>
  [appUrl.pathname, `${appUrl.pathname}index.html`].includes(new URL(url).pathname);

/** Shows an approval, or the inbox: in the window used last, or else in a new one. */
export async function openApproval(approvalId?: string) {
  const openRoute = routeTo(approvalId);
  const page = (await self.clients.matchAll({ type: 'window', includeUncontrolled: true })).find(isApp);
  // `navigate()` refuses a page that the worker does not control.
  page?.postMessage({ openRoute } satisfies OpenRoute);
  await (page ? page.focus() : self.clients.openWindow(new URL(openRoute, appUrl)));
}
