import { chromium } from 'playwright-core';
import { expect } from 'vitest';
import type { Role } from '#protocol/roles.ts';
import { chromiumFlags, chromiumPath, without } from './chromium.ts';
import { afterTest } from './cleanup.ts';
import { hasDbus, type ShownNotification, startNotificationService } from './notification-service.ts';
import { collectProblems } from './page-problems.ts';
import { fakePushManager } from './push-manager.ts';
import type { PushService } from './push-service.ts';
import { apiClient, type Relay } from './relay-process.ts';
import { tempDir } from './temp.ts';
import { controlWorker } from './worker-control.ts';
import { workerTray } from './worker-tray.ts';

export interface PhoneOptions {
  role?: Role;
  name?: string;
  /** False leaves it on the pairing screen. */
  paired?: boolean;
  /** False leaves it on a blank page. */
  opened?: boolean;
  /** Where the app is opened, when that is not the relay itself: a proxy, say. No trailing slash. */
  url?: string;
  viewport?: { width: number; height: number };
  colorScheme?: 'light' | 'dark';
  permissions?: string[];
  serviceWorkers?: 'allow' | 'block';
  /** False presses notifications the way machines with no D-Bus must. */
  dbus?: boolean;
  /** What the desktop's notification service says it can do, such as `body-markup`. */
  capabilities?: string[];
  browserFlags?: string[];
}

async function launch(options: PhoneOptions) {
  const { dbus = hasDbus(), capabilities } = options;
  const desktop = dbus ? await startNotificationService({ capabilities }) : undefined;
  // In Playwright's default incognito context, a press on a notification never reaches the worker.
  const context = await chromium.launchPersistentContext(tempDir(), {
    executablePath: chromiumPath(),
    args: [
      ...chromiumFlags,
      ...(options.browserFlags ?? []),
      ...(desktop ? [] : [without('NativeNotifications', 'SystemNotifications')]),
    ],
    env: { ...process.env, DBUS_SESSION_BUS_ADDRESS: desktop?.address ?? 'disabled:' },
    viewport: options.viewport ?? { width: 390, height: 844 },
    colorScheme: options.colorScheme ?? 'light',
    // Without a GPU, each frame of an animation is work for the cores that the other tests need.
    reducedMotion: 'reduce',
    locale: 'en-US',
    permissions: options.permissions ?? ['notifications', 'background-sync'],
    serviceWorkers: options.serviceWorkers,
  });
  afterTest(() => context.close());
  context.setDefaultTimeout(20_000);
  return { context, desktop };
}

/** A browser of its own with the app open. An uncaught error or a CSP violation in it fails the test. */
export async function openPhone(relay: Relay, options: PhoneOptions = {}) {
  const { role, name = 'Phone', paired = true, url = relay.url } = options;
  const { context, desktop } = await launch(options);
  const [blankTab] = context.pages();
  const worker = await controlWorker(context, blankTab);
  const tray = desktop ?? workerTray(worker.running);
  const pushManager = await fakePushManager(context);
  const problems = collectProblems(context, worker.cdp);
  afterTest(() => expect(problems, `errors in the browser of ${name}`).toEqual([]));

  const phone = {
    context,
    worker,
    /** A test that causes an error on purpose takes it out of here. */
    problems,
    /** The page opened last. */
    page: await context.newPage(),
    token: undefined,
    device: undefined,
    api: (method: string, path: string, body?: unknown) =>
      apiClient(relay.url, phone.token)(method, path, body),

    async open(route = '') {
      phone.page = await context.newPage();
      await phone.page.goto(`${url}/${route}`);
      return phone.page;
    },

    /** Pairs as a person does: follows the link, names the device and confirms. */
    async pair(link?: string) {
      const { page } = phone;
      await page.goto(link ?? `${url}/#/pair/${await relay.pairingCode(role)}`);
      await page.getByLabel('Device name').fill(name);
      const [response] = await Promise.all([
        context.waitForEvent('response', (reply) => reply.url().endsWith('/api/pair')),
        page.getByRole('button', { name: 'Pair this device' }).click(),
      ]);
      const { token, device } = await response.json();
      Object.assign(phone, { token, device });
      await page.getByRole('link', { name: 'Inbox' }).first().waitFor();
      if (options.serviceWorkers !== 'block') await worker.activated();
    },

    card: (text: string | RegExp) => phone.page.getByRole('article').filter({ hasText: text }),

    /** Playwright's click waits out the moment for which a new card's buttons are aria-disabled. */
    tap: (cardText: string | RegExp, button: string) =>
      phone.card(cardText).getByRole('button', { name: button, exact: true }).click(),

    goTo: (tab: string) => phone.page.getByRole('navigation').getByRole('link', { name: tab }).click(),

    /** Lets the app subscribe to `service` when it next asks to. */
    offerPush(service: PushService) {
      const subscriber = service.subscribe();
      pushManager.offer(subscriber.subscription);
      return subscriber;
    },

    /** Leaves browser and relay as turning on notifications does. The relay needs `pushOrigins`. */
    async subscribe(service: PushService) {
      const subscriber = phone.offerPush(service);
      const me = await phone.api('GET', '/api/me');
      pushManager.subscribe([...Buffer.from(me.body.vapidPublicKey, 'base64url')]);
      const saved = await phone.api('PUT', '/api/push', { ...subscriber.subscription, appUrl: `${url}/` });
      expect(saved.status, JSON.stringify(saved.body)).toBeLessThan(300);
      return subscriber;
    },

    /** Hands the worker a push that the push service received, or any text. */
    deliver: (push: { plaintext: string } | string) =>
      worker.push(typeof push === 'string' ? push : push.plaintext),

    pages: () => context.pages().filter((page) => page !== blankTab),
    closePages: () => Promise.all(phone.pages().map((page) => page.close())),
    stopWorkers: worker.stop,

    notifications: tray.list,

    /** Waits for a notification with this in its title or body. */
    async notification(text: string | RegExp): Promise<ShownNotification> {
      const wanted = typeof text === 'string' ? expect.stringContaining(text) : expect.stringMatching(text);
      const textOf = ({ title, body }: ShownNotification) => `${title}\n${body}`;
      let shown: ShownNotification[] = [];
      await expect
        .poll(async () => {
          shown = await tray.list();
          return shown.map(textOf);
        })
        .toContainEqual(wanted);
      return shown.findLast((candidate) => wanted.asymmetricMatch(textOf(candidate)));
    },

    /** Presses a notification's button, or with no label its body. */
    async press(notification: ShownNotification | string | RegExp, label?: string, reply?: string) {
      const byText = typeof notification === 'string' || notification instanceof RegExp;
      await tray.press(byText ? await phone.notification(notification) : notification, label, reply);
    },
  };

  if (options.opened !== false) await (paired ? phone.pair() : phone.page.goto(`${url}/`));
  return phone;
}

export type Phone = Awaited<ReturnType<typeof openPhone>>;
