import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startBadLink } from '../support/bad-link.ts';
import { hasDbus } from '../support/notification-service.ts';
import { openPhone } from '../support/phone.ts';
import { startPushService } from '../support/push-service.ts';
import { startRelay } from '../support/relay-process.ts';
import { tempDir } from '../support/temp.ts';
import { startSubscribed, watchWorker } from '../sw/push-scene.ts';
import { storedIn } from '../sw/scene.ts';

test('with a link that refuses, and one that hangs, a push shows and opens its card', async () => {
  const service = await startPushService();
  const relay = await startRelay({ pushOrigins: [service.origin] });
  const link = await startBadLink(relay.url);
  const phone = await openPhone(relay, { ownBrowser: true, url: link.url });
  const subscriber = await phone.subscribe(service);
  await expect.poll(async () => (await storedIn(phone.page)).cursor[0]?.rev).toBeTruthy();
  const shown = await watchWorker(phone);

  async function openFromPush(question: string, detail?: string) {
    const file = join(tempDir(), 'detail');
    writeFileSync(file, detail ?? '');
    const script = relay.nod('ask', question, ...(detail ? ['--detail-file', file] : []));
    const push = await subscriber.next(({ plaintext }) => plaintext.includes(question));
    await phone.deliver(push);
    const notification = await phone.notification(question);
    if (hasDbus()) expect(notification.hasIcon).toBe(true);
    await phone.press(notification);
    const url = push.payload.notification.navigate;
    await phone.page.waitForURL(url);
    // As at a launch, all that it draws comes from storage.
    await phone.page.reload();
    await phone.card(question).waitFor();
    return { script, url, approve: phone.card(question).getByRole('button', { name: 'Approve' }) };
  }

  link.refuse();
  await openFromPush('Tag it?');
  await phone.tap('Tag it?', 'Deny');
  await phone.card('Denial queued').waitFor();

  link.hang();
  const long = await openFromPush('Migrate?', `Start\n${'Another line\n'.repeat(500)}Total: 3`);
  await phone.card(/only a part/i).waitFor();
  expect(await phone.card('Migrate?').textContent()).toMatch(/Start.*not shown.*Total: 3/s);
  expect(await long.approve.getAttribute('disabled')).not.toBeNull();

  const short = await openFromPush('Deploy?', 'To the second region');
  await phone.card('To the second region').waitFor();
  await short.approve.click();
  await phone.card(/Sending your approval|Approval queued/).waitFor();
  link.restore();
  expect(await short.script).toMatchObject({ code: 0 });

  await phone.page.goto(long.url);
  await expect.poll(() => long.approve.isEnabled()).toBe(true);
  for (const { icon, badge } of await shown())
    for (const picture of [icon, badge]) expect(picture).toMatch(/^data:image\/png;/);
});

test('an older reply does not drop a pushed card, and a late ask does not undo its pushed outcome', async () => {
  const { phone, gateway, ask, next, answerOnLaptop, stored } = await startSubscribed();
  await expect.poll(() => gateway.seen(/api\/state\?after/)).not.toEqual([]);
  const older = (await phone.api('GET', '/api/state')).body;
  let answer: (reply: Response) => void;
  const reply = new Promise<Response>((resolve) => (answer = resolve));
  gateway.intercept(/api\/state/, () => new Promise(() => {}));
  const stopHolding = gateway.intercept(/api\/state$/, () => reply);
  const polls = () => gateway.seen(/api\/state/).length;
  const earlier = gateway.seen(/api\/state$/).length;
  await phone.page.reload();
  await expect.poll(() => gateway.seen(/api\/state$/).length).toBeGreaterThan(earlier);
  stopHolding();

  // The push's own poll would end the open one, so the reply has to land before that begins.
  const worker = await phone.worker.running();
  await worker.evaluate(() => {
    navigator.setAppBadge = () => new Promise(() => {});
  });
  const approval = await ask('Deploy?');
  const asked = await next('ask');
  await phone.deliver(asked);
  await phone.card('Deploy?').waitFor();
  const seen = polls();
  answer(Response.json(older));
  await expect.poll(polls).toBeGreaterThan(seen);
  expect((await stored()).approvals).toMatchObject([{ status: 'pending' }]);

  await answerOnLaptop(approval, 'deny');
  await phone.deliver(await next('outcome'));
  await phone.card('Denied by Laptop').waitFor();
  await phone.deliver(asked);
  // Pushes are handled in order, so this one shows that the ask has been.
  await phone.deliver(JSON.stringify({ notification: { title: 'Last', tag: 'last', data: {} } }));
  await phone.notification('Last');
  expect((await stored()).approvals).toMatchObject([{ status: 'denied' }]);
});
