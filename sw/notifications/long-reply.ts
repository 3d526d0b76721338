import type { Answer } from '../../server-push-relay/protocol/answer.ts';
import { limits } from '../../server-push-relay/protocol/limits.ts';
import { saveDraft } from '../client/drafts.ts';
import { describeFailure } from '../client/errors.ts';
import type { Decision } from '../client/outbox.ts';
import { failureNotice } from './answer.ts';
import { pairingProblem } from './late.ts';
import { showNotice } from './show.ts';

const replyIn = ({ answers }: Answer) => answers?.[0]?.text ?? '';

export const isTooLong = (answer: Answer) => replyIn(answer).length > limits.answerChars;

/** The relay would refuse it, and a notification cannot hand it back, so it goes into the card's own field. */
export async function keepAsDraft(decision: Decision, tag: string) {
  const tooLong = `Your reply is over ${limits.answerChars.toLocaleString('en-US')} characters.`;
  const fate = await saveDraft(`answer/${decision.approvalId}`, {
    fields: { text: replyIn(decision) },
    editedAt: Date.now(),
  })
    .then(pairingProblem)
    .catch((error) => describeFailure(error).message);
  await showNotice(
    failureNotice(decision.approvalId, tag, `${tooLong} ${fate ?? 'It is kept: open Nod to shorten it.'}`),
  );
}
