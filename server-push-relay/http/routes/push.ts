import * as z from 'zod/mini';
import { DeviceReply, NtfyRequest, PushStatus } from '../../protocol/device.ts';
import { NodError } from '../../protocol/errors.ts';
import { describeOutcome } from '../../protocol/outcome.ts';
import { PushSettings, PushSubscriptionRequest, PushTest, PushTestRequest } from '../../protocol/push.ts';
import { QuietRequest } from '../../protocol/quiet.ts';
import { BUTTON_PATH, ntfyTarget } from '../../push/ntfy.ts';
import { webPushTarget } from '../../push/web-push.ts';
import type { Relay } from '../../relay.ts';
import { route } from '../route.ts';

export const pushRoutes = ({
  notifier,
  terminalWait,
  quietTimes,
  world,
  devices,
  gate,
  guard,
  inbox,
  store,
  describeDevice,
}: Relay) => [
  route({
    method: 'PUT',
    path: '/api/push',
    access: 'viewer',
    summary: "Set this device's Web Push or UnifiedPush subscription",
    body: PushSubscriptionRequest,
    reply: z.object({ push: z.nullable(PushStatus) }),
    handle({ device, body }) {
      notifier.subscribe(device.id, webPushTarget(body));
      return { push: notifier.subscriptions.status(device.id) };
    },
  }),
  route({
    method: 'DELETE',
    path: '/api/push',
    access: 'viewer',
    summary: 'Stop pushing to this device',
    handle: ({ device }) => notifier.unsubscribe(device.id),
  }),
  route({
    method: 'GET',
    path: '/api/push/settings',
    access: 'reader',
    summary: 'How long the push waits for a prompt that a terminal also shows',
    reply: PushSettings,
    handle: () => ({ terminalWaitSeconds: terminalWait.seconds }),
  }),
  route({
    method: 'PUT',
    path: '/api/push/settings',
    access: 'admin',
    summary: 'Set that wait, for every device. 0 pushes at once',
    body: PushSettings,
    reply: PushSettings,
    handle({ body }) {
      terminalWait.set(body.terminalWaitSeconds);
      return body;
    },
  }),
  route({
    method: 'PATCH',
    path: '/api/push/quiet',
    access: 'reader',
    summary: "Pause or resume this device's notifications, or set its quiet hours; as an owner, another's",
    body: QuietRequest,
    reply: DeviceReply,
    handle({ device: caller, body }) {
      const { deviceId = caller?.id ?? '' } = body;
      if (caller && deviceId !== caller.id && caller.role !== 'owner')
        throw new NodError('forbidden', 'Only an owner can pause or resume another device.');
      const device = devices.get(deviceId);
      if (!device) throw new NodError('not_found', 'There is no such device.');
      quietTimes.change(deviceId, body, world.clock.now());
      return { device: describeDevice(device) };
    },
  }),
  route({
    method: 'POST',
    path: '/api/push/test',
    access: 'viewer',
    summary: 'Send a test notification to this device or, as an owner, to another',
    body: PushTestRequest,
    reply: PushTest,
    handle({ device, body: { deviceId = device.id } }) {
      if (deviceId !== device.id && device.role !== 'owner')
        throw new NodError('forbidden', 'Only an owner can test another device.');
      return notifier.test(deviceId);
    },
  }),
  route({
    method: 'POST',
    path: '/api/ntfy-channels',
    access: 'admin',
    summary: 'Add an ntfy topic as a device that can answer',
    body: NtfyRequest,
    reply: DeviceReply,
    async handle({ device, body: { passkey, ...channel } }) {
      const target = ntfyTarget(channel.server, channel.token || undefined);
      guard.check(target.endpoint);
      await gate.protect(device, ['ntfy', channel], passkey);
      return store.transaction(() => {
        // Nobody is given this device's token: it acts only through its buttons.
        const { id } = devices.add(channel.name, 'approver').device;
        const added = devices.prefer(id, { hideDetails: channel.hideDetails });
        notifier.subscribe(id, target);
        return { device: describeDevice(added) };
      });
    },
  }),
  route({
    method: 'POST',
    path: `/${BUTTON_PATH}`,
    access: 'button',
    summary: 'Press an ntfy button. Its token names the approval and the answer',
    reply: z.object({ status: z.string(), message: z.string() }),
    async handle({ button: { approvalId, round, digest, verdict, answers, deviceId }, setStatus }) {
      if (inbox.get(approvalId).round !== round)
        throw new NodError('too_late', 'This was asked again. Use the newer notification.');
      const by = { name: devices.get(deviceId)?.name ?? 'ntfy', deviceId, via: 'ntfy' };
      // Whoever holds the token learns how it went, and never what was asked.
      const approval = await inbox
        .decide(approvalId, { decision: verdict, answers, digest }, by)
        .catch((error) => {
          throw error instanceof NodError ? new NodError(error.code, error.message) : error;
        });
      if (approval.status === 'sending') setStatus(202);
      return { status: approval.status, message: describeOutcome(approval) };
    },
  }),
];
