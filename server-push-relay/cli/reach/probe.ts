import { isIP, type LookupFunction } from 'node:net';
import { messageOf } from '#protocol/errors.ts';
import type { RelayInfo } from '#protocol/state.ts';
import { jsonOf } from '../../system/network.ts';
import { sleepOn } from '../../system/sleepers.ts';
import { obstacle, type Tool, type Tunnel } from './tunnel.ts';

/** Tailscale fetches its certificate at the first request, and a quick tunnel's name takes a while to resolve. */
const PATIENCE_MS = 60_000;
const RETRY_MS = 2_000;

const fixedAt =
  (address: string): LookupFunction =>
  (_name, { all }, done) =>
    process.nextTick(done, null, all ? [{ address, family: isIP(address) }] : address, isIP(address));

/**
 * Calls the relay through the tunnel, and throws if something else answers. If nothing does, the result says why:
 * a phone may well get through where this machine cannot call itself.
 */
export async function probe({ address, ip }: Tunnel, instance: string, { world, signal }: Tool) {
  const deadline = world.clock.now() + PATIENCE_MS;
  const lookup = ip ? fixedAt(ip) : undefined;
  for (;;) {
    const timeoutMs = Math.max(RETRY_MS, deadline - world.clock.now());
    const reply = await world
      .send({ method: 'GET', url: `${address}/health`, lookup, timeoutMs, signal, maxReplyBytes: 256 * 1024 })
      .catch(messageOf);
    signal.throwIfAborted();
    if (typeof reply !== 'string' && reply.status < 300) {
      if ((jsonOf(reply) as Partial<RelayInfo> | undefined)?.instance === instance) return undefined;
      throw obstacle(`${address} is answered by something other than this relay. Stop what serves it.`);
    }
    if (world.clock.now() >= deadline) return typeof reply === 'string' ? reply : `HTTP ${reply.status}`;
    await sleepOn(world.clock, RETRY_MS, signal);
  }
}
