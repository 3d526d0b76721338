import { generateRequestDetails } from 'web-push';
import type { Outbound } from '../system/network.ts';
import type { Notice } from './notice.ts';
import { buildPayload } from './payload.ts';
import type { Subscription } from './subscriptions.ts';
import type { Vapid } from './vapid.ts';

const NO_DEADLINE_TTL_SECONDS = 28 * 86_400;

export const isApple = (endpoint: string) => /(^|\.)push\.apple\.com$/.test(new URL(endpoint).hostname);

export interface PushContext {
  vapid: Vapid;
  publicUrl: string;
  pending: number;
  now: number;
}

/** The encrypted request for one notice. A UnifiedPush endpoint takes the same. */
export function webPushRequest(subscription: Subscription, notice: Notice, context: PushContext): Outbound {
  const { endpoint, p256dh, auth, appUrl } = subscription;
  const { vapid, publicUrl, pending, now } = context;
  const { expiresAt } = notice.data;
  const secondsLeft = expiresAt ? Math.max(1, Math.ceil((expiresAt - now) / 1000)) : NO_DEADLINE_TTL_SECONDS;
  const { headers, body } = generateRequestDetails(
    { endpoint, keys: { p256dh, auth } },
    buildPayload(notice, appUrl ?? publicUrl, pending, now),
    {
      TTL: Math.min(secondsLeft, NO_DEADLINE_TTL_SECONDS),
      // Android in Doze holds a normal push for minutes.
      urgency: 'high',
      // Lets the service drop an undelivered message that this one replaces. Apple answers 400 to some values.
      topic: isApple(endpoint) ? undefined : notice.tag,
    },
  );
  const authorization = vapid.authorization(new URL(endpoint).origin);
  return { method: 'POST', url: endpoint, headers: { ...headers, Authorization: authorization }, body };
}
