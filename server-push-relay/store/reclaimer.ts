import type { World } from '../system/world.ts';
import type { Store } from './store.ts';

/** Taps have most of the time, however much there is to give back. */
const PAUSE_MS = 20;
const RETRY_MS = 60_000;

/** Gives the room of what was deleted back to the disk, a little at a time. Until then its text is still in the file. */
export function reclaimer(store: Store, { clock }: World) {
  let cancel = () => {};
  function stepAfter(ms: number) {
    cancel();
    cancel = clock.after(ms, () => {
      try {
        if (!store.shrink()) stepAfter(PAUSE_MS);
      } catch {
        // The disk is full, or a backup is reading. Any write that matters reports the former.
        stepAfter(RETRY_MS);
      }
    });
  }
  return { begin: () => stepAfter(PAUSE_MS), stop: () => cancel() };
}
