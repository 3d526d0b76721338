import type { Entry } from '../inbox/entry.ts';
import { gistOf } from './approval-notices.ts';
import { line, type Notice } from './notice.ts';

export interface Waiting {
  /** Oldest first. */
  approvals: readonly Entry[];
  stuck: Notice[];
  /** The names of boxes whose approvals are not getting through. */
  outages: string[];
}

const LISTED = 4;

/** What a device hears after a pause. Undefined when nothing waits. */
export function waitingNotice(
  { approvals, stuck, outages }: Waiting,
  hideDetails: boolean,
): Notice | undefined {
  const count = approvals.length + stuck.length + outages.length;
  if (count === 0) return undefined;
  const listed = [
    ...outages.map((name) => `Approvals from ${line(name, 60)} are not getting through`),
    ...approvals.slice(0, LISTED).map(gistOf),
    ...stuck.map(({ title }) => title),
  ].slice(0, LISTED);
  const more = count > LISTED ? [`And ${count - LISTED} more`] : [];
  const [first] = approvals;
  const route = first ? (count === 1 ? `#/approvals/${first.id}` : '#/') : (stuck[0]?.route ?? '#/settings');
  return {
    title: count === 1 ? '1 thing still needs you' : `${count} things still need you`,
    body: hideDetails ? 'Open Nod to see.' : [...listed, ...more].join('\n'),
    tag: 'waiting',
    route,
    boxId: null,
    // Not `summary`, which a worker closes as soon as each approval could have a notification of its own.
    data: { type: 'waiting' },
  };
}
