import { useSignal } from '@preact/signals';
import { useEffect, useRef } from 'preact/hooks';
import type { Approval } from '#protocol/approval.ts';
import { isOpen } from '#protocol/outcome.ts';
import { needsPerson } from '../../approval/use-stage.ts';
import { approvals } from '../../state/cache.ts';
import { useStillness, working } from '../../ui/use-stillness.ts';

const LINGER_MS = 4000;
/** Long enough to read a card between two taps. */
const REST_MS = 8000;

const oldestFirst = (a: Approval, b: Approval) => a.createdAt - b.createdAt || (a.id < b.id ? -1 : 1);

/** A card keeps its place when its record goes, but can no longer be answered. */
const unlisted = (approval: Approval) =>
  isOpen(approval) ? ({ ...approval, status: 'no longer listed' as string } as Approval) : approval;

/**
 * The inbox's cards, oldest first. One that settles stays briefly to show how, and the `selected` one stays while
 * there is another that it could be mistaken for. While someone is working none leaves, and new ones go last.
 */
export function useQueue(selected: string | null) {
  const drawn = useRef<Approval[]>([]);
  const lingered = useSignal<string[]>([]);

  const records = new Map(approvals.value.map((approval) => [approval.id, approval]));
  let queue = drawn.current.map((approval) => records.get(approval.id) ?? unlisted(approval));
  for (const { id } of queue) records.delete(id);
  queue.push(...[...records.values()].filter(needsPerson).sort(oldestFirst));

  const unfinished = queue.some(needsPerson);
  if (!working.value) {
    const stays = (approval: Approval) =>
      needsPerson(approval) ||
      !lingered.value.includes(approval.id) ||
      (unfinished && approval.id === selected);
    queue = queue.filter(stays).sort(oldestFirst);
  }
  drawn.current = queue;
  useStillness(unfinished ? REST_MS : queue.length && LINGER_MS);

  const timers = useRef(new Map<string, ReturnType<typeof setTimeout>>()).current;
  useEffect(() => {
    const done = queue.filter((approval) => !needsPerson(approval)).map(({ id }) => id);
    for (const id of done.filter((id) => !timers.has(id)))
      timers.set(
        id,
        setTimeout(() => (lingered.value = [...lingered.value, id]), LINGER_MS),
      );
    for (const [id, timer] of [...timers].filter(([id]) => !done.includes(id))) {
      clearTimeout(timer);
      timers.delete(id);
      lingered.value = lingered.value.filter((other) => other !== id);
    }
  });

  return queue;
}
