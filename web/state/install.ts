import { signal } from '@preact/signals';

interface InstallPrompt extends Event {
  prompt(): Promise<unknown>;
}

export const installPrompt = signal<InstallPrompt | null>(null);

// An iPad calls itself a Mac, and no Mac has a touch screen.
const { userAgent, maxTouchPoints } = navigator;
const isIos = /iPhone|iPad/.test(userAgent) || (/Macintosh/.test(userAgent) && maxTouchPoints > 1);
const isInstalled = 'standalone' in navigator && navigator.standalone === true;

/** iOS pushes only to an app on the Home Screen, whose storage is apart from the browser's. */
export const needsHomeScreen = isIos && !isInstalled && isSecureContext;

export function watchForInstall() {
  addEventListener('beforeinstallprompt', (event) => {
    installPrompt.value = event as InstallPrompt;
  });
  addEventListener('appinstalled', () => {
    installPrompt.value = null;
  });
}

export async function install() {
  const offer = installPrompt.value;
  // Each offer can prompt only once.
  installPrompt.value = null;
  await offer?.prompt();
}
