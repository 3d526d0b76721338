import type { State } from './state.ts';
import { type Reply, refuse, type WireRequest } from './wire.ts';

const MAX_FAILED_LOGINS = 10;
const LOCK_OUT_WINDOW_MS = 60_000;

/** The refusal that this request earns, if any. The lock-out also covers `/health`. */
export function checkLogin(state: State, { method, path, headers = {} }: WireRequest): Reply | undefined {
  const { failedLogins } = state;
  if (state.now() - failedLogins.since > LOCK_OUT_WINDOW_MS) failedLogins.count = 0;
  if (failedLogins.count >= MAX_FAILED_LOGINS) return refuse(429, 'too many failed auth attempts');
  if (path === '/health') return undefined;
  if (authorization(state, headers) === expected(state))
    return method === 'POST' && isReadOnly(state) ? refuse(403, 'this token is read-only') : undefined;
  if (failedLogins.count++ === 0) failedLogins.since = state.now();
  return refuse(401, 'unauthorized');
}

export const isReadOnly = ({ token, readOnlyToken }: State) => token === readOnlyToken;

export function expected({ basic, token }: State) {
  if (!basic) return `Bearer ${token}`;
  return `Basic ${Buffer.from(`${basic.user}:${basic.password}`).toString('base64')}`;
}

function authorization(state: State, headers: Record<string, string>) {
  // tole 0.8 sees the header only when it is spelled with the capital.
  if (!state.isCurrent) return headers.Authorization;
  return Object.entries(headers).find(([name]) => name.toLowerCase() === 'authorization')?.[1];
}
