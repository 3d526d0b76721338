import { NodError } from '#protocol/errors.ts';
import { limits } from '#protocol/limits.ts';
import { inMiB } from '../system/weight.ts';

export interface Taken {
  count: number;
  bytes: number;
}

/** Throws unless one more request of `bytes` may wait. `taken` gives what waits already: one asker's, or everyone's. */
export function checkRoom(askerId: string, bytes: number, taken: (askerId?: string) => Taken) {
  const check = (whose: string, held: Taken, most: number, mostBytes: number) => {
    if (held.count >= most)
      throw new NodError('limit', `${most} questions${whose} are already waiting. Answer some first.`);
    if (held.bytes + bytes > mostBytes)
      throw new NodError(
        'limit',
        `The waiting questions${whose} can hold ${inMiB(mostBytes)} of detail in all. Answer some first.`,
      );
  };
  check(
    ' from this caller',
    taken(askerId),
    limits.pendingQuestionsPerToken,
    limits.pendingDetailBytesPerToken,
  );
  check('', taken(), limits.pendingQuestions, limits.pendingDetailBytes);
}
