import { type Browser, type BrowserContext, chromium } from 'playwright-core';
import { chromiumFlags, chromiumPath, without } from './chromium.ts';
import { afterFailure, afterTest } from './cleanup.ts';
import { hasDbus, startNotificationService } from './notification-service.ts';
import { tempDir } from './temp.ts';

export interface BrowserOptions {
  viewport?: { width: number; height: number };
  colorScheme?: 'light' | 'dark';
  permissions?: string[];
  serviceWorkers?: 'allow' | 'block';
  /**
   * A browser and a profile on disk for this test alone, which installing and notifications need: in an incognito
   * context a press never reaches the worker. It costs a second, and the options below need it.
   */
  ownBrowser?: boolean;
  /** What the desktop's notification service says it can do, such as `body-markup`. */
  capabilities?: string[];
  browserFlags?: string[];
}

const contextOptions = (options: BrowserOptions) =>
  ({
    viewport: options.viewport ?? { width: 390, height: 844 },
    colorScheme: options.colorScheme ?? 'light',
    // Without a GPU, each frame of an animation is work for the cores that the other tests need.
    reducedMotion: 'reduce',
    locale: 'en-US',
    permissions: options.permissions ?? ['notifications', 'background-sync'],
    serviceWorkers: options.serviceWorkers,
  }) as const;

const launchOptions = (flags: string[] = [], busAddress?: string) => ({
  executablePath: chromiumPath(),
  args: [
    ...chromiumFlags,
    ...flags,
    ...(busAddress ? [] : [without('NativeNotifications', 'SystemNotifications')]),
  ],
  env: { ...process.env, DBUS_SESSION_BUS_ADDRESS: busAddress ?? 'disabled:' },
});

async function inOwnBrowser(options: BrowserOptions) {
  const { capabilities, browserFlags } = options;
  const desktop = hasDbus() ? await startNotificationService({ capabilities }) : undefined;
  const context = await chromium.launchPersistentContext(tempDir(), {
    ...launchOptions(browserFlags, desktop?.address),
    ...contextOptions(options),
  });
  return { context, desktop };
}

/** It ends with this process. */
let shared: Promise<Browser> | undefined;

async function inSharedBrowser(options: BrowserOptions) {
  shared ??= chromium.launch(launchOptions());
  return { context: await (await shared).newContext(contextOptions(options)), desktop: undefined };
}

/** A time-out says what was missing. This says what was there instead. */
async function printScreens(context: BrowserContext) {
  for (const page of context.pages().filter((page) => page.url() !== 'about:blank')) {
    const text = await page.locator('body').innerText({ timeout: 2000 }).catch(String);
    console.error(`On screen at ${page.url()}: ${text.replace(/\s+/g, ' ').slice(0, 1500)}`);
  }
}

/** A context that shares no storage, worker or permission with another. It is closed after the test. */
export async function openContext(options: BrowserOptions) {
  const { context, desktop } = await (options.ownBrowser ? inOwnBrowser : inSharedBrowser)(options);
  afterTest(() => context.close());
  afterFailure(() => printScreens(context));
  context.setDefaultTimeout(20_000);
  return { context, desktop };
}
