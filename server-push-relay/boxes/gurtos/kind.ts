import type { BoxKind } from '../box-kind.ts';
import { GurtosBox } from './gurtos-box.ts';
import { readInvitation } from './link.ts';
import { type Pairing, pair } from './pairing.ts';

export const gurtosKind: BoxKind<Pairing> = {
  label: 'GurtOS',
  urlOf: (request) => readInvitation(request).url,
  connect: (request, world) => pair(readInvitation(request), world),
  nameOf: ({ boxName }) => boxName,
  create: (identity, pairing, store, world) => new GurtosBox(identity, pairing, store, world),
  renew: (box, pairing) => (box as GurtosBox).renew(pairing),
};
