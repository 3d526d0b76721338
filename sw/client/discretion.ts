import { callRelay } from './account.ts';
import { write } from './database.ts';
import { readPreferences } from './replies.ts';

export const rememberHideDetails = (hideDetails: boolean) =>
  write(async (tx) => {
    const account = await tx.objectStore('account').get('current');
    if (account) await tx.objectStore('account').put({ ...account, hideDetails }, 'current');
  });

/** Calls the relay, and notes this device's "hide details" whenever the reply tells it. */
export async function callAndRemember(method: string, path: string, body?: unknown) {
  const reply = await callRelay(method, path, { body });
  const preferences = path === 'api/me' && readPreferences(reply)?.device.preferences;
  if (preferences) await rememberHideDetails(preferences.hideDetails);
  return reply;
}
