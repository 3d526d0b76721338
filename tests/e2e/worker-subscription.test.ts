import { expect, test } from 'vitest';
import { startPushService } from '../support/push-service.ts';
import { startScene } from '../sw/scene.ts';

async function withNotificationsOn() {
  const service = await startPushService();
  const scene = await startScene({}, { pushOrigins: [service.origin] });
  const { phone, shows } = scene;
  const subscriber = phone.offerPush(service);
  await phone.goTo('Settings', 'Notifications');
  await phone.page.getByRole('button', { name: 'Turn on notifications' }).click();
  await shows('Notifications are on');
  const pushStatus = async () => (await phone.api('GET', '/api/me')).body.device.push;
  return { ...scene, service, subscriber, pushStatus };
}

test('pushes link to the address this device uses, and stop when turned off', async () => {
  const { phone, gateway, subscriber, ask, shows, pushStatus } = await withNotificationsOn();
  const { id } = await ask('Deploy?');
  expect((await subscriber.next()).payload.notification.navigate).toBe(
    `${gateway.origin}/nod/#/approvals/${id}`,
  );

  await phone.page.getByRole('button', { name: 'Turn off notifications' }).click();
  await shows('Notifications are off');
  expect(await pushStatus()).toBeNull();
});

test('a subscription that the push service dropped is replaced at the next opening', async () => {
  const { phone, service, subscriber, ask, pushStatus } = await withNotificationsOn();
  subscriber.respond(410);
  await ask('Deploy?');
  await expect.poll(pushStatus).toMatchObject({ active: false });

  const successor = phone.offerPush(service);
  await phone.page.reload();
  await expect.poll(pushStatus).toMatchObject({ active: true });
  const { id } = await ask('Tag?');
  expect(await successor.next(({ payload }) => payload.notification.data.id === id)).toBeDefined();
});
