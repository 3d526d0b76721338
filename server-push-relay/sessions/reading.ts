import type { SessionDetail } from '#protocol/session.ts';
import type { TranscriptPage, TranscriptPlace } from '#protocol/transcript.ts';
import type { Box } from '../boxes/box.ts';
import type { Boxes } from '../boxes/boxes.ts';
import type { Clock } from '../system/clock.ts';
import { maskAll } from '../system/mask/mask.ts';
import { Sleepers } from '../system/sleepers.ts';
import type { SessionDirectory, SessionRef } from './directory.ts';
import { isRunning } from './record.ts';
import type { TurnLog } from './turn-log.ts';

/** The box replays the whole session file at each read. */
const LIVE_READ_MS = 700;

/** What is read from a box only while someone is looking at a session. */
export function sessionReading(boxes: Boxes, directory: SessionDirectory, log: TurnLog, clock: Clock) {
  const sleepers = new Sleepers(clock);
  directory.on('change', () => sleepers.wakeAll());
  // Each person who watches a transcript listens.
  boxes.setMaxListeners(0);
  const reads = new Map<string, Promise<TranscriptPage>>();

  async function refreshUsage(ref: SessionRef) {
    const box = boxes.get(ref.boxId);
    const before = directory.get(ref);
    if (!box?.online || !box.can('usage') || !before.live || isRunning(before)) return;
    const usage = await box
      .control('usage')(ref.id)
      .catch(() => null);
    const { updatedAt, usage: kept, usageIsFresh } = directory.get(ref);
    const same = JSON.stringify({ ...usage, at: 0 }) === JSON.stringify({ ...kept, at: 0 });
    if (usage && !(same && usageIsFresh)) directory.update(ref, { usage, usageIsFresh: true, updatedAt });
  }

  /** People who watch the same session share a read. */
  function readPage({ boxId, id }: SessionRef, place: TranscriptPlace) {
    const key = JSON.stringify([boxId, id, place]);
    const read =
      reads.get(key) ??
      boxes
        .require(boxId)
        .control('transcript')(id, place)
        .then((page) => ({ ...page, logId: null, entries: maskAll(page.entries) }))
        .finally(() => reads.delete(key));
    reads.set(key, read);
    return read;
  }

  return {
    refreshUsage,

    async detail(ref: SessionRef): Promise<SessionDetail> {
      // A box that hangs must not hold up what the relay already knows. A late report changes the session's version.
      const waited = new Sleepers(clock);
      const refreshed = waited.sleep(2_000);
      refreshUsage(ref).then(
        () => waited.wakeAll(),
        () => waited.wakeAll(),
      );
      await refreshed;
      const record = directory.get(ref);
      const { usage, usageIsFresh, mission } = record;
      const session = directory.view(record);
      const unsettledCalls = session.actions.includes('settle')
        ? await boxes.require(ref.boxId).control('settle').unsettled(ref.id)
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
      place: TranscriptPlace,
      waitMs: number,
      signal: AbortSignal,
    ): Promise<TranscriptPage> {
      const deadline = clock.now() + waitMs;
      let grew = false;
      const onGrowth = (box: Box, id: string) => {
        grew ||= box.id === ref.boxId && id === ref.id;
        if (grew) sleepers.wakeAll();
      };
      boxes.on('transcript', onGrowth);
      try {
        for (;;) {
          grew = false;
          const seen = directory.get(ref);
          const page = await readPage(ref, place);
          const left = deadline - clock.now();
          if (page.nextAfter > place.after || page.streaming?.text || left <= 0) return page;
          const moved = () => grew || directory.find(ref)?.version !== seen.version;
          await sleepers.until(moved, isRunning(seen) ? Math.min(left, LIVE_READ_MS) : left, signal);
          if (signal.aborted || (clock.now() >= deadline && !moved())) return page;
        }
      } finally {
        boxes.off('transcript', onGrowth);
      }
    },
  };
}
