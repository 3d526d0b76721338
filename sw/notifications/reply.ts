import type { ReplyTo } from '#protocol/push.ts';
import { proseLine } from '#protocol/text.ts';
import { keptReply, sendReply } from '../client/prompt-reply.ts';
import { RETRY } from './answer-notices.ts';
import type { Notice } from './notice.ts';
import { openSubject } from './open.ts';
import { showNotice } from './show.ts';
import { takeTurns } from './tray.ts';

const inTurn = takeTurns();

async function send({ tag, data }: Notice, replyTo: ReplyTo, text: string) {
  const fate = await sendReply(replyTo, text);
  const about = { type: 'reply', route: data.route };
  if (fate.result === 'sent')
    return showNotice({ title: 'Reply sent', body: proseLine(text), tag, silent: true, data: about });
  const { result, problem, isKept, mayRetry } = fate;
  const doubt = result === 'unconfirmed' && 'It may have arrived.';
  const where = isKept ? 'Your reply is kept in the session: open it to send it.' : proseLine(text);
  await showNotice({
    title: doubt ? 'Reply not confirmed' : 'Reply not sent',
    body: [doubt, proseLine(problem), where].filter(Boolean).join('\n'),
    tag,
    data: mayRetry ? { ...about, replyTo, actions: [{ action: RETRY, title: 'Retry' }] } : about,
  });
}

/** A press on a notice about a turn's end. With no words, as in a browser that has no field, it opens the session. */
export const onReply = (notice: Notice, replyTo: ReplyTo, action: string, typed: string | undefined) =>
  inTurn(async () => {
    const text = action === RETRY ? await keptReply(replyTo).catch(() => undefined) : typed;
    await (text ? send(notice, replyTo, text) : openSubject(notice.data));
  });
