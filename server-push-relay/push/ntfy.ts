import { buttonsFor, type NoticeButton } from '../protocol/notice-buttons.ts';
import { clipBytes } from '../protocol/text.ts';
import { parseStored } from '../store/stored-json.ts';
import { newId } from '../system/secrets.ts';
import type { Buttons } from './buttons.ts';
import type { Channel } from './channel.ts';
import { MOST_BUTTONS } from './pressable.ts';
import type { Target } from './subscriptions.ts';

export const BUTTON_PATH = 'ntfy/decision';

/** ntfy turns a longer message into an attachment. */
const MESSAGE_BYTES = 4_000;
const PRIORITY = { quiet: 1, news: 3, ask: 4 };
const NEEDS_SOMEONE = ['ask', 'stuck', 'waiting'];

/**
 * ntfy decodes a title once, as it would a mail header, which would let "=?…?=" bring hidden characters back.
 * Encoding such a title makes that one decoding give the text as written.
 */
const literalTitle = (title: string) =>
  title.includes('=?') ? `=?UTF-8?B?${Buffer.from(title).toString('base64')}?=` : title;

/** Whoever knows the topic can read it, so it is as hard to guess as a token. */
export const ntfyTarget = (server: string, token: string | undefined): Target => ({
  channel: 'ntfy',
  endpoint: `${server}/nod-${newId(16)}`,
  secrets: JSON.stringify({ token }),
  appUrl: null,
});

export const ntfyChannel = (buttons: Buttons): Channel => ({
  manners: () => ({ replacesQuietly: true, runsWorker: false }),

  request({ deviceId, endpoint, secrets }, notice, { publicUrl }) {
    const { id = '', digest = '' } = notice.data;
    const actions = buttonsFor(notice.data, MOST_BUTTONS, false);
    const click = publicUrl + notice.route;
    const toAction = ({ answer, title: label }: NoticeButton) => {
      if (!answer) return { action: 'view', label, url: click };
      const token = buttons.issue({
        deviceId,
        approvalId: id,
        round: notice.round ?? 0,
        digest,
        verdict: answer.decision,
        answers: answer.answers,
      });
      const headers = { Authorization: `Bearer ${token}` };
      return { action: 'http', label, url: publicUrl + BUTTON_PATH, method: 'POST', headers, clear: true };
    };
    const message = {
      topic: endpoint.slice(endpoint.lastIndexOf('/') + 1),
      title: literalTitle(notice.title),
      message: clipBytes(notice.body, MESSAGE_BYTES) || notice.title,
      priority: notice.silent
        ? PRIORITY.quiet
        : NEEDS_SOMEONE.includes(notice.data.type)
          ? PRIORITY.ask
          : PRIORITY.news,
      click,
      sequence_id: notice.tag,
      actions: actions.length > 0 ? actions.map(toAction) : undefined,
    };
    const { token } = parseStored<{ token?: string }>(secrets);
    const headers = {
      'Content-Type': 'application/json',
      ...(token && { Authorization: `Bearer ${token}` }),
    };
    return { method: 'POST', url: new URL('.', endpoint).href, headers, body: JSON.stringify(message) };
  },
});
