import type { Role } from '#protocol/roles.ts';
import type { Session } from '#protocol/session.ts';
import type { Box } from './box.ts';

/**
 * What is said in a terminal is for owners alone, also once another box has resumed it. So is what was said on a box
 * that has gone, which could be one.
 */
export const mayReadConversation = (
  role: Role | undefined,
  box: Pick<Box, 'kind'> | undefined,
  session: Pick<Session, 'ownersOnly'> | undefined,
) => role === 'owner' || (!!role && !!box && box.kind !== 'terminal' && !session?.ownersOnly);
