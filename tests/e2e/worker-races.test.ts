import { expect, test } from 'vitest';
import { edited, startSubscribed, watchWorker } from '../sw/push-scene.ts';

/** Holds the worker's next call of a registration's method after it took effect, until the test releases it. */
async function holdNext(worker, method: string) {
  await worker.evaluate((method) => {
    const real = self.registration[method].bind(self.registration);
    self.registration[method] = async (...args) => {
      self.registration[method] = real;
      const result = await real(...args);
      await new Promise((release) => Object.assign(globalThis, { release }));
      return result;
    };
  }, method);
  return {
    reached: () => expect.poll(() => worker.evaluate(() => 'release' in globalThis)).toBe(true),
    release: () => worker.evaluate(() => globalThis.release()),
  };
}

// Chromium loses track of a notification when the tray is listed during its showing, in about half of such
// overlaps. Nothing can close it after that, so the overlap itself is what must never happen.
test('of two pushes back to back, the one answered elsewhere at once keeps no buttons', async () => {
  const { phone, ask, next, answerOnLaptop, shows } = await startSubscribed();
  const worker = await phone.worker.running();
  await ask('Deploy?');
  await phone.deliver(await next('ask'));
  await phone.notification('Deploy?');
  const second = await ask('Tag?');
  const showing = await holdNext(worker, 'showNotification');
  await phone.deliver(await next('ask'));
  await showing.reached();
  await worker.evaluate(() => {
    const list = self.registration.getNotifications.bind(self.registration);
    globalThis.lists = 0;
    self.registration.getNotifications = () => ++globalThis.lists && list();
  });

  await answerOnLaptop(second, 'allow');
  await shows('Approved by Laptop');
  // A second sync, by when the first has had its turn at the tray.
  await ask('Ship?');
  await shows('Ship?');
  expect(await worker.evaluate(() => globalThis.lists)).toBe(0);

  await showing.release();
  await expect
    .poll(async () => (await phone.notifications()).filter(({ buttons }) => buttons.length))
    .toMatchObject([{ body: expect.stringContaining('Deploy?') }]);
});

test('a sync does not overwrite a notification that took the place of the one it looked at', async () => {
  const { phone, gateway, ask, next, answerOnLaptop } = await startSubscribed();
  await phone.closePages();
  const worker = await phone.worker.running();
  const approval = await ask('Deploy?');
  const asked = await next('ask');
  const release = gateway.holdReplies(/api\/state/);
  await phone.deliver(asked);
  await phone.notification('Deploy?');

  const listing = await holdNext(worker, 'getNotifications');
  release();
  await listing.reached();
  await answerOnLaptop(approval, 'deny');
  const shown = await watchWorker(phone);
  await phone.press('Deploy?', 'Approve');
  await phone.notification('Denied by Laptop');

  // The badge is set once per pass over the tray, so the second means that the held pass is over.
  await worker.evaluate(() => {
    globalThis.passes = 0;
    navigator.setAppBadge = async () => void globalThis.passes++;
  });
  await listing.release();
  await expect.poll(() => worker.evaluate(() => globalThis.passes)).toBeGreaterThan(1);
  expect(await shown()).toMatchObject([{ title: 'Denied by Laptop', silent: false }]);
  expect(await phone.notifications()).toMatchObject([{ title: 'Denied by Laptop' }]);
});

test('a late push for an ask that the relay no longer lists ends with no buttons', async () => {
  const { phone, ask, next } = await startSubscribed();
  await phone.closePages();
  await ask('Deploy?');
  await phone.deliver(edited(await next('ask'), { id: 'long-settled' }));
  await expect
    .poll(phone.notifications)
    .toMatchObject([{ body: expect.stringContaining('no longer needs you'), buttons: [] }]);
});
