import { scoped } from '../../sw/client/scope.ts';
import { withStorage } from './local-storage.ts';

// A browser that evicts IndexedDB while the app is closed leaves no trace there, but may spare localStorage.
const KEY = scoped('paired');

export const wasPaired = () => withStorage((storage) => storage.getItem(KEY)) === 'yes';

export function notePaired(paired: boolean) {
  if (paired !== wasPaired()) withStorage((storage) => storage.setItem(KEY, paired ? 'yes' : 'no'));
}
