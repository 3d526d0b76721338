import { expect, test } from 'vitest';
import { afterTest } from '../support/cleanup.ts';
import { startPushService } from '../support/push-service.ts';
import { startSimulatedTole } from '../support/tole/simulator.ts';
import { startScene } from '../sw/scene.ts';

const WITH_REPLY = { capabilities: ['actions', 'body', 'persistence', 'inline-reply'] };

test('a reply to “Finished” is sent once, kept when it cannot go, and not sent to a later turn', async () => {
  const [service, tole] = [await startPushService(), await startSimulatedTole({ generation: 'current' })];
  afterTest(tole.stop);
  const scene = await startScene(
    { ownBrowser: true, ...WITH_REPLY },
    { pushOrigins: [service.origin], tole },
  );
  const { phone, gateway, stored } = scene;
  const subscriber = await phone.subscribe(service);
  const finished = () => subscriber.next(({ payload }) => payload.notification.data.type === 'turn');
  const started = await phone.api('POST', '/api/boxes/tole/sessions', {
    requestId: 'first-one',
    goal: 'hello',
  });
  const path = `/api/boxes/tole/sessions/${started.body.session.id}`;
  const prompts = async () => (await phone.api('GET', path)).body.turns.map(({ text }) => text);
  const kept = async () => (await stored()).drafts.map(({ fields }) => fields.text).join('');
  async function reply(push, text: string) {
    for (const shown of await phone.notifications()) await phone.press(shown);
    await phone.deliver(push);
    await phone.press('Finished', 'Reply', text);
  }

  const first = await finished();
  await reply(first, ' Yes, push ');
  await phone.notification(/^Reply sent.*Yes, push/s);
  const second = await finished();
  expect(await kept()).toBe('');
  await reply(first, 'Yes, push');
  await phone.notification('Reply sent');
  expect(await prompts()).toEqual(['hello', 'Yes, push']);

  const reconnect = gateway.cut();
  await reply(second, 'And tag it');
  const unsent = await phone.notification(/^Reply not sent.*kept in the session/s);
  expect(await kept()).toBe('And tag it');
  reconnect();
  await phone.press(unsent, 'Retry');
  await phone.notification('Reply sent');
  expect(await prompts()).toEqual(['hello', 'Yes, push', 'And tag it']);
  expect(await kept()).toBe('');

  await finished();
  await reply(second, 'No');
  await phone.press(/^Reply not sent.*has moved on/s);
  await expect.poll(() => phone.page.getByRole('textbox').first().inputValue()).toBe('No');
  expect(await prompts()).toHaveLength(3);
});
