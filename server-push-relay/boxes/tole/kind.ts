import { addressIn } from '../../protocol/box.ts';
import { NodError } from '../../protocol/errors.ts';
import type { World } from '../../system/world.ts';
import type { Box } from '../box.ts';
import type { BoxKind } from '../kinds.ts';
import { readToken, type ToleAddress } from './client.ts';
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
  return address;
}

export const toleKind: BoxKind<ToleAddress> = {
  label: 'tole',
  urlOf: addressIn,
  connect: async (request) => {
    const { token, tokenFile, user } = request;
    return checked({ url: addressIn(request), ...(tokenFile ? { tokenFile } : { token }), user });
  },
  create: (identity, address, _store, world) => new ToleBox(identity, address, world),
};

/** The box that the flags of `nod serve` name, if they name one. */
export function toleFromFlags(flags: Partial<ToleAddress>, world: World): Box[] {
  if (!flags.url && !flags.token && !flags.tokenFile) return [];
  return [
    new ToleBox({ id: 'tole', name: 'tole' }, checked({ ...flags, url: flags.url ?? DEFAULT_URL }), world),
  ];
}
