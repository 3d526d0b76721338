import { statSync } from 'node:fs';
import { addressIn } from '#protocol/box.ts';
import { NodError } from '#protocol/errors.ts';
import type { Store } from '../../store/store.ts';
import type { World } from '../../system/world.ts';
import type { Box } from '../box.ts';
import type { BoxKind } from '../box-kind.ts';
import { readToken, type ToleAddress } from './client.ts';
import { readWebhookSecret } from './cues.ts';
import { ToleBox } from './tole-box.ts';

const DEFAULT_URL = 'http://127.0.0.1:7801';

function checked(address: ToleAddress): ToleAddress {
  if (!address.token && !address.tokenFile) {
    throw new NodError(
      'invalid',
      "A tole box needs tole's token: pass --token-file or set TOLE_SERVE_TOKEN.",
    );
  }
  readToken(address);
  const { sessionsDir, webhookSecretFile } = address;
  if (webhookSecretFile) readWebhookSecret(webhookSecretFile);
  if (sessionsDir && statSync(sessionsDir, { throwIfNoEntry: false })?.isDirectory() === false)
    throw new NodError(
      'invalid',
      `${sessionsDir} is not a folder. Name the one that tole's --sessions-dir names.`,
    );
  return address;
}

export const toleKind: BoxKind<ToleAddress> = {
  label: 'tole',
  urlOf: addressIn,
  connect: async (request) => {
    const { token, tokenFile, user, sessionsDir, webhookSecretFile } = request;
    return checked({
      url: addressIn(request),
      ...(tokenFile ? { tokenFile } : { token }),
      user,
      sessionsDir,
      webhookSecretFile,
    });
  },
  create: (identity, address, store, world) => new ToleBox(identity, address, store, world),
};

/** The box that the flags of `nod serve` name, if they name one. They are checked before any store is opened. */
export function toleFromFlags(flags: Partial<ToleAddress>): (store: Store, world: World) => Box[] {
  if (!flags.url && !flags.token && !flags.tokenFile) return () => [];
  const address = checked({ ...flags, url: flags.url ?? DEFAULT_URL });
  return (store, world) => [toleKind.create({ id: 'tole', name: 'tole' }, address, store, world)];
}
