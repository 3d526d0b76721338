import type { AddBoxRequest } from '../protocol/box.ts';
import type { Store } from '../store/store.ts';
import type { World } from '../system/world.ts';
import type { Box, BoxIdentity } from './box.ts';
import { toleKind } from './tole/kind.ts';

/** A back end that can be added by command. */
export interface BoxKind<Settings> {
  label: string;
  urlOf(request: AddBoxRequest): string;
  /** Checks the request, pairs if need be, and gives what to keep. */
  connect(request: AddBoxRequest, world: World): Promise<Settings>;
  /** Never throws: a box that cannot work says so in its health. */
  create(identity: BoxIdentity, settings: Settings, store: Store, world: World): Box;
}

export const kinds = { tole: toleKind };

export const kindFor = (_request: AddBoxRequest): keyof typeof kinds => 'tole';
