import { scoped } from '../../sw/client/scope.ts';

// A browser that evicts IndexedDB while the app is closed leaves no trace there, but may spare localStorage.
const KEY = scoped('paired');

/** Browsers that block site data throw on any access. */
function withStorage<T>(use: (storage: Storage) => T) {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

export const wasPaired = () => withStorage((storage) => storage.getItem(KEY)) === 'yes';

export function notePaired(paired: boolean) {
  if (paired !== wasPaired()) withStorage((storage) => storage.setItem(KEY, paired ? 'yes' : 'no'));
}
