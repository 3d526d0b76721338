import type { ApprovalContent } from '#protocol/approval.ts';
import { NodError } from '#protocol/errors.ts';
import type { Count, Quorum, QuorumRequest } from '#protocol/quorum.ts';
import type { Asker } from './asker.ts';

/** What a box with callers needs to know of people, who are the inbox's concern. */
export interface Quorums {
  /** What the caller asks for, on top of its floor. Undefined when anyone's one allow is enough. */
  of(asker: Asker, request: QuorumRequest): Quorum | undefined;
  /** Throws unless enough people can allow it now. A repeat is not checked, so it finds its answer whoever has left. */
  checkReachable(asker: Asker, quorum: Quorum): void;
  countOf(boxId: string, remoteId: string, asked: Partial<Quorum>): Count;
}

/** Several people could give several answers. */
export function checkAnswerable({ approvalsNeeded }: Quorum, { questions }: ApprovalContent) {
  if (questions && approvalsNeeded > 1)
    throw new NodError(
      'invalid',
      `This needs ${approvalsNeeded} people, who can only allow or deny, so it cannot ask for a choice or text.`,
    );
}
