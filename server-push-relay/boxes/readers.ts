import type { Role } from '#protocol/roles.ts';
import type { Box } from './box.ts';

/** What is said in a terminal is for owners alone. So is what was said on a box that has gone, which could be one. */
export const mayReadConversations = (role: Role | undefined, box: Pick<Box, 'kind'> | undefined) =>
  role === 'owner' || (!!role && !!box && box.kind !== 'terminal');
