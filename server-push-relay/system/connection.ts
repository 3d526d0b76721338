import http, { type Agent, type ClientRequest, type RequestOptions } from 'node:http';
import { type Opening, proxyVariable } from './proxy-settings.ts';

type Options = Pick<RequestOptions, 'method' | 'headers' | 'socketPath' | 'lookup'> &
  Opening & { keepAlive?: boolean };

/** As Node's own agents keep them. */
const KEPT = { keepAlive: true, timeout: 5_000 };
const pools = new Map<string, Agent>();

/**
 * Gives the function that starts a request to `url`, so that the caller is listening before its first event.
 * Plain http never goes through a proxy, which would read its token.
 */
export async function clientFor(url: string): Promise<(options: Options) => ClientRequest> {
  if (!url.startsWith('https:'))
    return ({ keepAlive, ...options }) =>
      http.request(url, { ...options, agent: keepAlive ? undefined : false });
  // Loading TLS takes a hook longer than its whole exchange with a local relay.
  const https = process.getBuiltinModule('node:https');
  const Kind = proxyVariable() ? (await import('./proxy.ts')).ProxyAgent : https.Agent;
  return ({ keepAlive, timeoutMs, ...options }) => {
    // A kept connection skips `lookup`, so one that was never vetted must not serve a request that has to be.
    const pool = `${Kind.name} ${options.lookup ? 'vetted' : 'any'}`;
    if (keepAlive && !pools.has(pool)) pools.set(pool, new Kind(KEPT));
    const forProxy: { opening: Opening } = { opening: { signal: options.signal, timeoutMs } };
    return https.request(url, { ...options, ...forProxy, agent: keepAlive ? pools.get(pool) : new Kind() });
  };
}
