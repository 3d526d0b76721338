import { onCacheChange } from '../../sw/client/changes.ts';
import { connection, readCache } from './cache.ts';
import { startClock } from './clock.ts';
import { watchForInstall } from './install.ts';

const NOT_LOADED = 'Part of Nod did not load. Check your connection and reload.';

/** For what the entry draws. They are loaded with `connect`, long before a tap. */
export const actions = () => import('./actions.ts');

let isConnected = false;

/** Asks the relay now. Only a reload is sure to fetch a part again once that has failed. */
export const retry = async () => (isConnected ? (await actions()).refresh() : location.reload());

/** Fills the signals from the cache. The code that talks to the worker comes after the first draw. */
export async function start() {
  startClock();
  onCacheChange(readCache);
  watchForInstall();
  await readCache();
  const part = await import('./connect.ts').catch(() => {
    connection.value = { status: 'offline', problem: NOT_LOADED };
  });
  part?.connect();
  isConnected = !!part;
}
