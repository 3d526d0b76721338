import { createHash, generateKeyPairSync, randomBytes, sign } from 'node:crypto';
import { isoCBOR } from '@simplewebauthn/server/helpers';

const sha256 = (data) => createHash('sha256').update(data).digest();
const [PRESENT, VERIFIED, ATTESTED] = [0x01, 0x04, 0x40];

/** A passkey in software, for the cases that need no browser. */
export function softwarePasskey(origin: string) {
  const { privateKey, publicKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const rawId = randomBytes(16);
  const id = rawId.toString('base64url');
  const credential = (response) => ({
    ...{ id, rawId: id, type: 'public-key', clientExtensionResults: {} },
    response: Object.fromEntries(
      Object.entries(response).map(([name, bytes]) => [name, Buffer.from(bytes).toString('base64url')]),
    ),
  });
  // Like a synced passkey, it never counts its uses, so only the challenge stops a replay.
  const header = (flags) =>
    Buffer.concat([sha256(new URL(origin).hostname), Buffer.from([flags, 0, 0, 0, 0])]);

  return {
    create({ challenge }) {
      const { x, y } = publicKey.export({ format: 'jwk' });
      const key = new Map([
        [1, 2],
        [3, -7],
        [-1, 1],
        [-2, Buffer.from(x, 'base64url')],
        [-3, Buffer.from(y, 'base64url')],
      ]);
      const authData = Buffer.concat([
        header(PRESENT | VERIFIED | ATTESTED),
        Buffer.alloc(16),
        Buffer.from([0, 16]),
        rawId,
        isoCBOR.encode(key),
      ]);
      return credential({
        clientDataJSON: JSON.stringify({ type: 'webauthn.create', challenge, origin }),
        attestationObject: isoCBOR.encode(
          new Map([
            ['fmt', 'none'],
            ['attStmt', new Map()],
            ['authData', authData],
          ]),
        ),
      });
    },
    get({ challenge }, { verified = true, from = origin } = {}) {
      const clientDataJSON = JSON.stringify({ type: 'webauthn.get', challenge, origin: from });
      const authenticatorData = header(verified ? PRESENT | VERIFIED : PRESENT);
      const signature = sign(
        'sha256',
        Buffer.concat([authenticatorData, sha256(clientDataJSON)]),
        privateKey,
      );
      return credential({ clientDataJSON, authenticatorData, signature });
    },
  };
}

/** Gives a paired device a passkey, and `confirmed`, which makes a call and answers its challenge. */
export async function withPasskey(rig, device, proof = {}) {
  const key = softwarePasskey(rig.relay.gate.info().origin);
  const { options } = (await device.api('POST', '/api/passkeys/options', proof)).body;
  const enrolled = await device.api('POST', '/api/passkeys', { credential: key.create(options) });
  const confirmed = async (method, path, body = {}) => {
    const { challenge } = (await device.api(method, path, body)).body;
    return device.api(method, path, { ...body, passkey: key.get(challenge) });
  };
  return Object.assign(device, { key, enrolled, confirmed });
}
