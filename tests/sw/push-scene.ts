import type { PhoneOptions } from '../support/phone.ts';
import { startPushService } from '../support/push-service.ts';
import { startScene } from './scene.ts';

/** The scene, with the phone subscribed to a push service once `prepare` is done. */
export async function startSubscribed(options: PhoneOptions = {}, prepare?: (scene) => Promise<void>) {
  const service = await startPushService();
  const scene = await startScene({ ownBrowser: true, ...options }, { pushOrigins: [service.origin] });
  await prepare?.(scene);
  const subscriber = await scene.phone.subscribe(service);
  const next = (type: string) => subscriber.next(({ payload }) => payload.notification.data.type === type);
  return { ...scene, next };
}

/** Records what the worker shows. As on iOS, it may also have no buttons and drop tags. */
export async function watchWorker(phone, { likeIos = false } = {}) {
  const worker = await phone.worker.running();
  await worker.evaluate((likeIos) => {
    const show = self.registration.showNotification.bind(self.registration);
    if (likeIos) Object.defineProperty(Notification, 'maxActions', { value: 0 });
    globalThis.shown = [];
    self.registration.showNotification = async (title, options) => {
      await show(title, likeIos ? { ...options, tag: '', renotify: false, navigate: undefined } : options);
      globalThis.shown.push({ title, ...options });
    };
  }, likeIos);
  return () => worker.evaluate(() => globalThis.shown);
}

/** Gives a wait for the push events so far to end. Until its event has, a push's notification is never closed. */
export async function watchPushEvents(phone) {
  const worker = await phone.worker.running();
  await worker.evaluate(() => {
    globalThis.pushEvents = [];
    PushEvent.prototype.waitUntil = function (work) {
      globalThis.pushEvents.push(work);
      ExtendableEvent.prototype.waitUntil.call(this, work);
    };
  });
  return () => worker.evaluate(() => Promise.all(globalThis.pushEvents));
}

export function edited({ payload }, data: object, fields: object = {}) {
  const { notification } = payload;
  return JSON.stringify({
    notification: { ...notification, ...fields, data: { ...notification.data, ...data } },
  });
}
