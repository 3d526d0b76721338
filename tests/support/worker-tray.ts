import type { Worker } from 'playwright-core';
import type { NotificationTray } from './notification-service.ts';

/** The tray where there is no D-Bus (macOS, Windows): it dispatches the click inside the worker. */
export function workerTray(runningWorker: () => Promise<Worker>): NotificationTray {
  return {
    async list() {
      const worker = await runningWorker();
      return worker.evaluate(async () =>
        (await self.registration.getNotifications()).map(({ title, body, tag, actions }) => ({
          title,
          body,
          tag,
          buttons: actions.map((action) => action.title),
        })),
      );
    },

    async press({ tag }, label, reply) {
      const worker = await runningWorker();
      await worker.evaluate(
        async ({ tag, label, reply }) => {
          const [notification] = await self.registration.getNotifications({ tag });
          const button = notification.actions.find(({ title }) => title === label);
          if (label !== undefined && !button) throw new Error(`No "${label}" button`);
          const event = new NotificationEvent('notificationclick', {
            notification,
            action: button?.action,
            reply,
          });
          // The real `waitUntil` throws on an event that a script made.
          event.waitUntil = () => {};
          self.dispatchEvent(event);
        },
        { tag, label, reply },
      );
    },
  };
}
