import type { Boxes } from '../boxes/boxes.ts';
import type { SessionDetail } from '../protocol/session.ts';
import type { TranscriptPage } from '../protocol/transcript.ts';
import { Bell } from '../system/bell.ts';
import type { Clock } from '../system/clock.ts';
import type { SessionDirectory, SessionRef } from './directory.ts';
import { isRunning } from './record.ts';
import type { TurnLog } from './turn-log.ts';

/** The box replays the whole session file at each read. */
const LIVE_READ_MS = 700;

/** What is read from a box only while someone is looking at a session. */
export function sessionReading(boxes: Boxes, directory: SessionDirectory, log: TurnLog, clock: Clock) {
  const bell = new Bell(clock);
  directory.on('change', () => bell.ring());
  const reads = new Map<string, Promise<TranscriptPage>>();

  async function refreshUsage(ref: SessionRef) {
    const box = boxes.get(ref.boxId);
    const before = directory.get(ref);
    if (!box?.online || !box.can('usage') || !before.live || isRunning(before)) return;
    const usage = await box
      .control(
        'usage',
        'usage',
      )(ref.id)
      .catch(() => null);
    const { updatedAt, usage: kept, usageIsFresh } = directory.get(ref);
    const same = JSON.stringify({ ...usage, at: 0 }) === JSON.stringify({ ...kept, at: 0 });
    if (usage && !(same && usageIsFresh)) directory.update(ref, { usage, usageIsFresh: true, updatedAt });
  }

  /** People who watch the same session share a read. */
  function readPage({ boxId, id }: SessionRef, after: number) {
    const key = JSON.stringify([boxId, id, after]);
    const read =
      reads.get(key) ??
      boxes
        .require(boxId)
        .control('transcript', 'transcript')(id, after)
        .finally(() => reads.delete(key));
    reads.set(key, read);
    return read;
  }

  return {
    refreshUsage,

    async detail(ref: SessionRef): Promise<SessionDetail> {
      // A box that hangs must not hold up what the relay already knows. A late report changes the session's version.
      const waited = new Bell(clock);
      const refreshed = waited.sleep(2_000);
      refreshUsage(ref).then(
        () => waited.ring(),
        () => waited.ring(),
      );
      await refreshed;
      const record = directory.get(ref);
      const { usage, usageIsFresh, mission } = record;
      const session = directory.view(record);
      const unsettledCalls = session.actions.includes('settle')
        ? await boxes.require(ref.boxId).control('settle', 'unsettledCalls')(ref.id)
        : undefined;
      return {
        session,
        turns: log.of(ref),
        usage,
        usageIsOld: usage !== null && !usageIsFresh,
        mission,
        unsettledCalls,
      };
    },

    async transcript(
      ref: SessionRef,
      after: number,
      waitMs: number,
      signal: AbortSignal,
    ): Promise<TranscriptPage> {
      const deadline = clock.now() + waitMs;
      for (;;) {
        const seen = directory.get(ref);
        const page = await readPage(ref, after);
        const left = deadline - clock.now();
        if (page.nextAfter > after || left <= 0) return page;
        const moved = () => directory.find(ref)?.version !== seen.version;
        await bell.until(moved, isRunning(seen) ? Math.min(left, LIVE_READ_MS) : left, signal);
        if (signal.aborted || (clock.now() >= deadline && !moved())) return page;
      }
    },
  };
}
