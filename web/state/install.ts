import { signal } from '@preact/signals';

interface InstallPrompt extends Event {
  prompt(): Promise<unknown>;
}

export const installPrompt = signal<InstallPrompt | null>(null);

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
