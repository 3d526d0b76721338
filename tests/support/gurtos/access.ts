import { randomBytes } from 'node:crypto';
import { insist } from './wire.ts';

const hex = (bytes: number) => randomBytes(bytes).toString('hex');
const PROXY_HEADERS = [
  'x-forwarded-for',
  'forwarded',
  'x-real-ip',
  'x-forwarded-host',
  'tailscale-user-login',
];
const LOCAL_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;

/** Pairing codes, devices, and who a request is from. Every peer is taken to be the owner's account on loopback. */
export function createAccess(clock) {
  const codes = new Map<string, { owner: boolean; expiresAt: number }>();
  const devices = new Map<string, { id: string; name: string; owner: boolean }>();
  let wrongTries: { source: string; at: number }[] = [];

  return {
    devices,

    pairingCode({ owner = false } = {}) {
      const code = hex(4);
      codes.set(code, { owner, expiresAt: clock.now() + 5 * 60_000 });
      return code;
    },

    redeem({ code, name = 'phone', kind }, headers) {
      insist([undefined, 'web', 'iphone', 'mac', 'setup'].includes(kind), 'unknown kind');
      const source = headers['x-forwarded-for']?.split(',').at(-1).trim() ?? '127.0.0.1';
      wrongTries = wrongTries.filter(({ at }) => at > clock.now() - 60_000);
      const own = wrongTries.filter((tried) => tried.source === source);
      insist(own.length < 5 && wrongTries.length < 60, 'too many tries', 429);
      const plain = `${code}`.replace(/[^a-z0-9]/gi, '').toLowerCase();
      const offer = codes.get(plain);
      const isLive = offer && offer.expiresAt > clock.now();
      if (!isLive) wrongTries.push({ source, at: clock.now() });
      insist(isLive, 'wrong or expired code');
      insist(kind !== 'setup', 'not a setup code');
      codes.delete(plain);
      const [token, device] = [hex(24), { id: `d${hex(5)}`, name: name.slice(0, 40) }];
      devices.set(token, { ...device, owner: offer.owner });
      return { token, device };
    },

    /** Revokes one device, or all. Their open streams stay open. */
    revoke(id?: string) {
      for (const [token, device] of devices) if (!id || device.id === id) devices.delete(token);
    },

    identify(headers, query: URLSearchParams) {
      const local =
        !PROXY_HEADERS.some((name) => headers[name]) &&
        LOCAL_HOST.test(headers.host ?? 'localhost') &&
        (!headers.origin || headers.origin === `http://${headers.host}`);
      const bearer = /^Bearer (.+)/.exec(headers.authorization ?? '')?.[1];
      const device = devices.get(bearer) ?? devices.get(query.get('access_token'));
      return {
        device,
        known: local || !!device,
        owner: local || !!device?.owner,
        badToken: !!headers.authorization && !device,
      };
    },
  };
}
