import { limits } from '#protocol/limits.ts';
import type { Link } from './link.ts';
import type { LiveSession } from './session.ts';

const MINUTE = 60_000;
export const IDLE_MS = 5 * MINUTE;
/** After this a session shows as ended. An agent that cannot take one up again, or has a job, is kept running as long. */
export const UNUSED_MS = 24 * 60 * MINUTE;
export const MOST_IDLE_AGENTS = 3;

/** Whose agents are due to stop. On a full box one always is, if any is idle, and one with a job only as the last resort. */
export function idleToStop(sessions: LiveSession[], mostKept: number, reopens: boolean, now: number): Link[] {
  const idle = sessions
    .flatMap(({ link, idleSince }) => (idleSince === undefined ? [] : { link, idleMs: now - idleSince }))
    .sort((one, other) => one.idleMs - other.idleMs);
  for (const { link } of idle) link.lookForJobs();
  const jobless = idle.filter(({ link }) => !link.record.jobs?.length);
  const givesWay = sessions.length >= limits.runningPromptsPerBox && (jobless.at(-1) ?? idle.at(-1));
  const spare = reopens ? jobless.filter(({ idleMs }, index) => idleMs >= IDLE_MS || index >= mostKept) : [];
  return idle
    .filter((one) => one.idleMs >= UNUSED_MS || one === givesWay || spare.includes(one))
    .map(({ link }) => link);
}
