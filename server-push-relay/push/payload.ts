import { limits } from '#protocol/limits.ts';
import type { PushPayload } from '#protocol/push.ts';
import { byteLength, clipBytes } from '#protocol/text.ts';
import type { Notice } from './notice.ts';

/** The plaintext of a push, never longer than push services take. */
export function buildPayload(notice: Notice, appUrl: string, pending: number, sentAt: number): string {
  // Safari on a Mac makes a sound only for an explicit false.
  const { title, tag, route, silent = false } = notice;
  // Safari of the iOS 18.4 era reads these inside `notification`, and later ones at the top.
  const forSafari = { mutable: true, app_badge: pending };
  const withBody = (body: string) =>
    JSON.stringify({
      web_push: 8030,
      ...forSafari,
      notification: {
        ...forSafari,
        title,
        body,
        tag,
        silent,
        navigate: (notice.appUrl ?? appUrl) + route,
        data: { ...notice.data, pending, sentAt },
      },
    } satisfies PushPayload);

  const whole = withBody(notice.body);
  const excess = byteLength(whole) - limits.pushBytes;
  // Review stands in for a question's buttons, so they go before any text does.
  if (excess > 0 && notice.data.question)
    return buildPayload(
      { ...notice, data: { ...notice.data, question: undefined } },
      appUrl,
      pending,
      sentAt,
    );
  // The subject leads the body, so a cut takes the notes after it first.
  return excess <= 0
    ? whole
    : withBody(clipBytes(notice.body, Math.max(0, byteLength(notice.body) - excess)));
}
