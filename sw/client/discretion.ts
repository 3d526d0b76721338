import { callRelay } from './account.ts';
import { announceChange } from './changes.ts';
import { type Account, write } from './database.ts';
import { readMe } from './replies.ts';

const remember = (changes: Partial<Account>) =>
  write(async (tx) => {
    const account = await tx.objectStore('account').get('current');
    if (account) await tx.objectStore('account').put({ ...account, ...changes }, 'current');
  });

export const rememberHideDetails = (hideDetails: boolean) => remember({ hideDetails });

/** Calls the relay, and notes this device's name and "hide details" whenever the reply tells them. */
export async function callAndRemember(method: string, path: string, body?: unknown) {
  const reply = await callRelay(method, path, { body });
  const me = path === 'api/me' && readMe(reply)?.device;
  if (!me) return reply;
  const { id, name, role, preferences } = me;
  await remember({ device: { id, name, role }, hideDetails: preferences.hideDetails });
  announceChange({});
  return reply;
}
