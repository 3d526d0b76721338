import { catchUp, requestBackgroundSync } from '../background.ts';
import { deliver } from '../client/delivery.ts';
import { describeFailure } from '../client/errors.ts';
import { type Decision, queueDecision } from '../client/outbox.ts';
import { answerNotice, failureNotice, IN_PROGRESS, RETRY } from './answer.ts';
import { type Notice, noticeOf } from './notice.ts';
import { openSubject } from './open.ts';
import { showNotice } from './show.ts';

/** Only a button that this very notification offered decides. */
function tappedDecision(
  action: string,
  { id, digest, expiresAt = null, actions }: Notice['data'],
): Decision | null {
  if (action !== 'allow' && action !== 'deny') return null;
  if (!id || !digest || !actions?.some((offered) => offered.action === action)) return null;
  return { approvalId: id, decision: action, digest, expiresAt, via: 'notification' };
}

async function send(id: string, tag: string, decision: Decision | null) {
  try {
    if (decision) await queueDecision(decision);
  } catch (error) {
    return showNotice(failureNotice(id, tag, describeFailure(error).message));
  }
  const answered = await deliver(id);
  const notice = await answerNotice(id, tag);
  await showNotice(notice ?? failureNotice(id, tag, 'Open Nod to see where this stands.'));
  if (!answered) return requestBackgroundSync();
  // An answer that the box has not confirmed is worth one long poll.
  await catchUp(notice?.data.type === IN_PROGRESS ? 'wait' : 'now');
}

export function onNotificationClick({ action, notification }: NotificationEvent) {
  const { data, tag } = noticeOf(notification);
  const decision = tappedDecision(action, data);
  notification.close();
  // Retry sends what is stored and decides nothing anew, so it cannot make an old allow young again.
  return data.id && (decision || action === RETRY) ? send(data.id, tag, decision) : openSubject(data);
}
