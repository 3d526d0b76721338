import * as z from 'zod/mini';
import { PushStatus } from '../../protocol/device.ts';
import { PushSubscriptionRequest } from '../../protocol/push.ts';
import type { Relay } from '../../relay.ts';
import { route } from '../route.ts';

export const pushRoutes = (relay: Relay) => [
  route({
    method: 'PUT',
    path: '/api/push',
    access: 'viewer',
    summary: "Set this device's Web Push or UnifiedPush subscription",
    body: PushSubscriptionRequest,
    reply: z.object({ push: z.nullable(PushStatus) }),
    handle({ device, body }) {
      relay.notifier.subscribe(device.id, body);
      return { push: relay.notifier.subscriptions.status(device.id) };
    },
  }),
  route({
    method: 'DELETE',
    path: '/api/push',
    access: 'viewer',
    summary: 'Stop pushing to this device',
    handle: ({ device }) => relay.notifier.unsubscribe(device.id),
  }),
];
