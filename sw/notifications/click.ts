import { catchUp, requestBackgroundSync } from '../background.ts';
import { getAccount } from '../client/account.ts';
import { read } from '../client/database.ts';
import { deliver } from '../client/delivery.ts';
import { describeFailure, OUT_OF_REACH } from '../client/errors.ts';
import { type Decision, queueDecision } from '../client/outbox.ts';
import { poll } from '../client/poll.ts';
import { answerNotice, failureNotice, IN_PROGRESS, RETRY, UNCONFIRMED } from './answer.ts';
import { pairingProblem } from './late.ts';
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

/** A stored allow is sent only once the relay has told its time, which its age is judged by. */
const reachesRelay = () =>
  poll('now').then(
    (result) => result === 'synced',
    (error) => (OUT_OF_REACH.includes(describeFailure(error).code) ? false : Promise.reject(error)),
  );

async function send(id: string, tag: string, decision: Decision | null) {
  let mayHaveArrived = false;
  let answered: boolean;
  let notice: Notice | null;
  try {
    if (decision) await queueDecision(decision);
    mayHaveArrived = (decision !== null && navigator.onLine) || (await reachesRelay());
    answered = mayHaveArrived && (await deliver(id));
    // Revoked meanwhile, it throws what became of the answer.
    await read(getAccount);
    notice = await answerNotice(id, tag);
  } catch (error) {
    // Storage can fill up or be cleared while the answer is on its way.
    const title = mayHaveArrived ? UNCONFIRMED : undefined;
    return showNotice(
      failureNotice(
        id,
        tag,
        (await pairingProblem().catch(() => null)) ?? describeFailure(error).message,
        title,
      ),
    );
  }
  await showNotice(notice ?? failureNotice(id, tag, 'Open Nod to see where this stands.', UNCONFIRMED));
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
