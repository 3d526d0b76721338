import { createPublicKey, verify } from 'node:crypto';

const DAY_SECONDS = 86_400;
const decode = (part: string) => JSON.parse(Buffer.from(part, 'base64url').toString());

function publicKeyOf(base64url: string) {
  const point = Buffer.from(base64url, 'base64url');
  const [x, y] = [point.subarray(1, 33), point.subarray(33)].map((half) => half.toString('base64url'));
  return createPublicKey({ format: 'jwk', key: { kty: 'EC', crv: 'P-256', x, y } });
}

/** Checks an `Authorization` header as a push service does (RFC 8292), and throws what is wrong with it. */
export function verifyVapid(authorization: string | undefined, audience: string, now: number) {
  const match = /^vapid t=([\w-]+)\.([\w-]+)\.([\w-]+), ?k=([\w-]+)$/.exec(authorization ?? '');
  if (!match) throw new Error('no VAPID token');
  const [, header, body, signature, publicKey] = match;
  if (decode(header).alg !== 'ES256') throw new Error('the VAPID token is not ES256');
  const key = { key: publicKeyOf(publicKey), dsaEncoding: 'ieee-p1363' } as const;
  if (!verify('sha256', Buffer.from(`${header}.${body}`), key, Buffer.from(signature, 'base64url'))) {
    throw new Error('bad VAPID signature');
  }
  const { aud, exp, sub } = decode(body);
  if (aud !== audience) throw new Error(`the VAPID audience is ${aud}, not ${audience}`);
  const secondsLeft = exp - now / 1000;
  if (!(secondsLeft > 0 && secondsLeft <= DAY_SECONDS)) {
    throw new Error('the VAPID token must expire within the next 24 hours');
  }
  return { publicKey, aud, exp, sub };
}
