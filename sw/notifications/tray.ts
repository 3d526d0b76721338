declare const self: ServiceWorkerGlobalScope;

/** `showNotification` resolves before the platform has the notification, and nothing says when it does. */
const REACHES_SCREEN_MS = 400;

let onScreen: Promise<unknown> = Promise.resolve();

export function display(title: string, options: NotificationOptions) {
  const shown = self.registration.showNotification(title, options);
  const arrived = shown.then(
    () => new Promise((resolve) => setTimeout(resolve, REACHES_SCREEN_MS)),
    () => {},
  );
  onScreen = onScreen.then(() => arrived);
  return shown;
}

/**
 * At each `getNotifications`, Chromium forgets any notification that is still on its way to the screen. It then
 * appears, and its buttons do nothing. So this waits until none is on its way.
 */
export async function displayed() {
  let awaited: Promise<unknown>;
  do {
    awaited = onScreen;
    await awaited;
  } while (awaited !== onScreen);
  return self.registration.getNotifications();
}
