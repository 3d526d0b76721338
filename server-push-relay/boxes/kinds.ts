import type { AddBoxRequest } from '#protocol/box.ts';
import { acpKind } from './acp/kind.ts';
import { gurtosKind } from './gurtos/kind.ts';
import { isPairingLink } from './gurtos/link.ts';
import { toleKind } from './tole/kind.ts';

export const kinds = { tole: toleKind, gurtos: gurtosKind, acp: acpKind };

export const kindFor = ({ kind, url = '', code }: AddBoxRequest): keyof typeof kinds =>
  kind ?? (code || isPairingLink(url) ? 'gurtos' : 'tole');
