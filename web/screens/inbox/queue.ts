import { useComputed, useSignal } from '@preact/signals';
import { useCallback, useEffect, useMemo, useRef } from 'preact/hooks';
import { isOpen } from '../../../server-push-relay/protocol/outcome.ts';
import { noteOn } from '../../approval/use-stage.ts';
import { approvals } from '../../state/cache.ts';

const LINGER_MS = 4000;

// Outlives the screen, so that an answer lost while another tab was showing is still seen.
const seenOpen = new Set<string>();

/**
 * The inbox's cards, oldest first so that a new one never pushes the others. One that settles while it is here
 * stays briefly to show how; if this device's answer did not stand, it stays until it is dismissed.
 */
export function useQueue() {
  useMemo(() => {
    for (const id of seenOpen) if (!noteOn(id)) seenOpen.delete(id);
  }, []);
  const leaving = useRef(new Map<string, ReturnType<typeof setTimeout>>()).current;
  const departures = useSignal(0);

  const queue = useComputed(() => {
    void departures.value;
    for (const approval of approvals.value) if (isOpen(approval)) seenOpen.add(approval.id);
    return approvals.value
      .filter(({ id }) => seenOpen.has(id))
      .sort((a, b) => a.createdAt - b.createdAt || (a.id < b.id ? -1 : 1));
  }).value;

  const dismiss = useCallback((id: string) => {
    seenOpen.delete(id);
    leaving.delete(id);
    departures.value++;
  }, []);

  useEffect(() => {
    for (const { id } of queue.filter((approval) => !isOpen(approval) && !leaving.has(approval.id))) {
      leaving.set(
        id,
        setTimeout(() => noteOn(id) || dismiss(id), LINGER_MS),
      );
    }
  }, [queue]);
  useEffect(() => () => leaving.forEach(clearTimeout), []);

  return { queue, dismiss };
}
