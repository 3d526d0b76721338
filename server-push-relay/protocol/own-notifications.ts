import type { ApprovalContent } from './approval.ts';

/** How many approvals have a notification each on one device. Android drops what an app shows past about 25. */
export const OWN_NOTIFICATIONS = 20;

/** One box, or one of the desk's callers. */
export const sourceOf = (boxId: string, { asker }: Pick<ApprovalContent, 'asker'>) =>
  `${boxId}/${asker?.name ?? ''}`;

/**
 * Which of `oldestFirst` deserve a notification, the most deserving first: the newest of each source, then the second
 * newest of each, and so on. So neither abandoned asks nor one looping agent crowd out a new one.
 */
export function mostDeserving<Item>(oldestFirst: readonly Item[], source: (item: Item) => string): Item[] {
  const counts = new Map<string, number>();
  const ranked = [...oldestFirst].reverse().map((item) => {
    const from = source(item);
    const newer = counts.get(from) ?? 0;
    counts.set(from, newer + 1);
    return { item, from, newer };
  });
  const floods = (from: string) => Number((counts.get(from) ?? 0) > OWN_NOTIFICATIONS);
  // A source that floods always has the newest of all, so within a rank it goes last.
  return ranked
    .sort((a, b) => a.newer - b.newer || floods(a.from) - floods(b.from))
    .slice(0, OWN_NOTIFICATIONS)
    .map(({ item }) => item);
}
