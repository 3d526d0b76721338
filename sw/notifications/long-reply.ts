import type { Answer } from '#protocol/answer.ts';
import { limits } from '#protocol/limits.ts';
import { answerDraftKey, textField } from '../client/answer-drafts.ts';
import { announceChange } from '../client/changes.ts';
import { readDraft, saveDraft } from '../client/drafts.ts';
import { describeFailure } from '../client/errors.ts';
import type { Decision } from '../client/outbox.ts';
import { failureNotice } from './answer.ts';
import { pairingProblem } from './late.ts';
import { showNotice } from './show.ts';

const replyIn = ({ answers }: Answer) => answers?.[0]?.text ?? '';

export const isTooLong = (answer: Answer) => replyIn(answer).length > limits.answerChars;

/** Null once it is kept, and otherwise why not. */
async function putOnCard(decision: Decision) {
  const key = answerDraftKey(decision.approvalId);
  const fields = { ...(await readDraft(key))?.fields, [textField(decision.digest, 0)]: replyIn(decision) };
  await saveDraft(key, { fields, editedAt: Date.now() });
  announceChange({ drafts: true });
  return pairingProblem();
}

/** The relay would refuse it, and a notification cannot hand it back, so it goes into the card's own field. */
export async function keepAsDraft(decision: Decision, tag: string) {
  const tooLong = `Your reply is over ${limits.answerChars.toLocaleString('en-US')} characters.`;
  const problem = await putOnCard(decision).catch((error) => describeFailure(error).message);
  const fate = problem ?? 'It is kept: open Nod to shorten it.';
  await showNotice(failureNotice(decision.approvalId, tag, `${tooLong} ${fate}`));
}
