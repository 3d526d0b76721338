import { signal } from '@preact/signals';

export interface Route {
  screen: string;
  /** An approval's id, or a pairing code. */
  item: string | null;
}

export function parseRoute(hash: string): Route {
  const [screen = '', item = ''] = hash.replace(/^#\/?/, '').split('/');
  try {
    return { screen, item: decodeURIComponent(item) || null };
  } catch {
    return { screen, item };
  }
}

export const route = signal<Route>({ screen: '', item: null });

export const approvalHref = (id: string) => `#/approvals/${encodeURIComponent(id)}`;
export const historyHref = (id: string) => `#/history/${encodeURIComponent(id)}`;

/** Moves without leaving an entry for Back to return to. */
export function replaceRoute(hash: string) {
  history.replaceState(null, '', hash);
  route.value = parseRoute(hash);
}

export function followAddress() {
  const read = () => {
    route.value = parseRoute(location.hash);
  };
  read();
  addEventListener('hashchange', read);
}
