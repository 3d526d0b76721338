import { expect, test } from 'vitest';
import { startSubscribed } from '../sw/push-scene.ts';
import { DECISION } from '../sw/scene.ts';
import { storageOf } from '../sw/storage.ts';

const CLEARED = /The browser cleared.*any answer not yet sent.*Pair it again/;
const FULL = /no storage left.*Free some space/;

async function withStorage(...options: Parameters<typeof startSubscribed>) {
  const scene = await startSubscribed(...options);
  return {
    ...scene,
    ...storageOf(scene),
    async pushed(question: string) {
      await scene.ask(question);
      await scene.phone.deliver(await scene.next('ask'));
      return scene.phone.notification(question);
    },
  };
}

test('storage cleared under an open app says so at once, and a lost answer can be given again', async () => {
  const { phone, gateway, ask, evict, shows, statusOf } = await withStorage();
  await ask('Deploy?');
  await phone.card('Deploy?').waitFor();
  const reconnect = gateway.cut();
  await phone.tap('Deploy?', 'Approve');
  await shows('Approval queued');
  await evict();
  await shows(CLEARED);
  await phone.page.reload();
  await shows(CLEARED);

  reconnect();
  await phone.pair();
  expect(await statusOf('Deploy?')).toBe('pending');
  await phone.tap('Deploy?', 'Deny');
  await expect.poll(() => statusOf('Deploy?')).toBe('denied');
});

test('after storage is cleared under a closed app, every notification says so and offers no button', async () => {
  const { phone, gateway, pushed, evict, shows, statusOf } = await withStorage();
  await phone.closePages();
  const [tapped] = [await pushed('Deploy?'), await pushed('Tag?'), await pushed('Drop?')];
  const reconnect = gateway.cut();
  await phone.press('Tag?', 'Approve');
  await phone.notification('Not confirmed');
  await evict();
  reconnect();

  await phone.press(tapped, 'Approve');
  await phone.notification(/Not sent\n.*The browser cleared/s);
  await pushed('Ship?');
  const stranded = { body: expect.stringMatching(CLEARED), buttons: [] };
  await expect.poll(phone.notifications).toMatchObject(Array(4).fill(stranded));
  for (const question of ['Deploy?', 'Tag?']) expect(await statusOf(question)).toBe('pending');

  await phone.open();
  await shows(CLEARED);
});

async function pairOnceThereIsRoom(scene) {
  const { phone, relay, gateway, shows } = scene;
  const { ration, fill, free } = storageOf(scene);
  // With no room for the app's own files the worker would not install until the next launch.
  await phone.worker.activated();
  await ration();
  await fill();
  const link = `${gateway.origin}/nod/#/pair/${await relay.pairingCode()}`;
  await phone.page.goto(link);
  await phone.page.getByRole('button', { name: 'Pair this device' }).click();
  await shows(FULL);
  await free();
  // The same link: its code was not spent.
  await phone.pair(link);
}

test('with storage full a tap says so and sends nothing, and works once there is room', async () => {
  const { phone, gateway, pushed, fill, free, statusOf } = await withStorage(
    { paired: false },
    pairOnceThereIsRoom,
  );
  await pushed('Deploy?');
  await fill();
  await phone.tap('Deploy?', 'Approve');
  await phone.card('Deploy?').getByRole('alert').getByText(FULL).waitFor();
  await phone.press('Deploy?', 'Approve');
  expect(await phone.notification(FULL)).toMatchObject({ title: 'Not sent' });
  expect(gateway.seen(DECISION)).toEqual([]);

  // The inbox cannot take in a new ask, and must not look complete. The push needs no storage.
  const tag = await pushed('Tag?');
  await phone.page.getByRole('status').getByText(FULL).waitFor();

  // A poll must not bring the outcome while there is room for it.
  const releasePolls = gateway.holdReplies(/api\/state/);
  await free();
  const release = gateway.holdReplies(DECISION);
  await phone.press(tag, 'Approve');
  await expect.poll(() => statusOf('Tag?')).toBe('approved');
  await fill();
  release();
  releasePolls();
  expect(await phone.notification('Not confirmed')).toMatchObject({ body: expect.stringMatching(FULL) });

  await free();
  await phone.tap('Deploy?', 'Approve');
  await expect.poll(() => statusOf('Deploy?')).toBe('approved');
});

// An uncaught error in the worker or the page fails any browser test.
test('storage that gives way in a background sync, or while it is being made, leaves an app that pairs', async () => {
  const { phone, evict, shows } = await withStorage();
  const worker = await phone.worker.running();
  const interruptNext = (method: string, mode: string) =>
    worker.evaluate(
      ([method, mode]) => {
        const real = IDBObjectStore.prototype[method];
        globalThis.wasInterrupted = false;
        IDBObjectStore.prototype[method] = function (...args) {
          const request = real.apply(this, args);
          if (this.name !== 'outbox' || this.transaction.mode !== mode) return request;
          IDBObjectStore.prototype[method] = real;
          this.transaction.abort();
          globalThis.wasInterrupted = true;
          return request;
        };
      },
      [method, mode],
    );
  const interrupted = () => expect.poll(() => worker.evaluate(() => globalThis.wasInterrupted)).toBe(true);

  await interruptNext('count', 'readonly');
  await phone.worker.sync('outbox');
  await interrupted();

  await phone.page.goto('about:blank');
  await evict();
  await interruptNext('getAll', 'versionchange');
  await phone.worker.sync('outbox');
  await interrupted();
  await phone.page.goBack();
  await shows(CLEARED);
  await phone.pair();
});
