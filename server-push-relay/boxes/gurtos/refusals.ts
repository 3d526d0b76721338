import { messageOf, NodError } from '#protocol/errors.ts';
import { NetworkError } from '../../system/network.ts';
import { type GurtosReply, pairAgain, Unpaired } from './client.ts';

export const unconfirmed = (why: string) =>
  new NodError(
    'unconfirmed',
    `GurtOS may have done this, but did not confirm it (${why}). Check before you try again.`,
  );

export function refusalOf({ status, error }: GurtosReply, url: string): NodError {
  if (status === 403) {
    const advice = `To give Nod that right, make an owner's pairing code on the box and ${pairAgain(url)}.`;
    return new NodError('refused', `GurtOS lets only its owner do that. ${advice}`);
  }
  // An unknown id gets 400, like any other mistake.
  if (/^no task /.test(error)) return new NodError('not_found', 'The box no longer has this task.');
  if (status >= 500) return unconfirmed(error);
  return new NodError('refused', `GurtOS refused: ${error}`);
}

export function failureOf(error: unknown, changesSomething: boolean): NodError {
  if (error instanceof Unpaired) return new NodError('unavailable', error.message);
  if (changesSomething && !(error instanceof NetworkError && error.failure === 'unsent'))
    return unconfirmed(messageOf(error));
  return new NodError('unavailable', `Cannot read the box: ${messageOf(error)}. Try again when it is back.`);
}
