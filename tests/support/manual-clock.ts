import { setImmediate as nextTurn } from 'node:timers/promises';

const realWork = new Set<Promise<unknown>>();

/** No manual clock moves until this is over. For work that takes real time, such as reading the disk. */
export function holdClocks<Result>(work: Promise<Result>) {
  const held = work.catch(() => {}).finally(() => realWork.delete(held));
  realWork.add(held);
  return work;
}

/** A clock that moves only when told to, and lets the work that each timer starts finish before the next. */
export function manualClock(start = Date.UTC(2027, 0, 15, 12)) {
  let now = start;
  const timers = new Set<{ at: number; task: () => void }>();
  return {
    now: () => now,
    after(ms: number, task: () => void) {
      const timer = { at: now + Math.max(0, ms), task };
      timers.add(timer);
      return () => void timers.delete(timer);
    },
    async advance(ms = 0) {
      const end = now + ms;
      for (let turns = 0; ; ) {
        // Work may yield to the event loop a few times before it is done.
        do await nextTurn();
        while (process.getActiveResourcesInfo().includes('Immediate') && ++turns % 500);
        if (realWork.size > 0) {
          await Promise.all(realWork);
          continue;
        }
        let due: { at: number; task: () => void } | undefined;
        for (const timer of timers) if (timer.at <= end && timer.at < (due?.at ?? Infinity)) due = timer;
        if (!due) break;
        now = Math.max(now, due.at);
        timers.delete(due);
        due.task();
      }
      now = end;
    },
    /** Time passes with nothing running, as while a laptop sleeps. */
    skip(ms: number) {
      now += ms;
    },
  };
}
