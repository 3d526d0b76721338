import { useSignal } from '@preact/signals';
import { messageOf } from '#protocol/errors.ts';

/** Runs what a button starts, one at a time, and keeps the failure to show beside it. */
export function useTask() {
  const busy = useSignal(false);
  const failure = useSignal<string | null>(null);

  async function run(work: () => unknown) {
    if (busy.peek()) return;
    busy.value = true;
    failure.value = null;
    try {
      await work();
    } catch (error) {
      failure.value = messageOf(error);
    } finally {
      busy.value = false;
    }
  }

  return { run, busy: busy.value, failure: failure.value, dismiss: () => (failure.value = null) };
}
