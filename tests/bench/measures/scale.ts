import { setTimeout as pause } from 'node:timers/promises';
import { until } from '../support/client.ts';
import { latencyRow, median, megabytes, ms, p95, type Row, spread, times } from '../support/figures.ts';
import { type Fleet, startFleet } from '../support/fleet.ts';
import { decide, residentBytes } from '../support/relay.ts';
import { scrollInbox } from '../support/scroll.ts';

const TAPS = 60;
const SETTLE_MS = 2_000;
/** A quick person working down the inbox. */
const BETWEEN_TAPS_MS = 250;
/** One frame at 60 Hz, with room for the timestamps' rounding. */
const FRAME_MS = 17;

/** Allows the oldest approval each time, which is the costly one: every device is then owed two pushes. */
async function exercise({ relay, boxes, devices }: Fleet) {
  await pause(SETTLE_MS);
  const bytesPerDevice = () => devices.reduce((sum, { bytes }) => sum + bytes, 0) / devices.length;
  const bytesBefore = bytesPerDevice();
  const [toBox, toDevices]: number[][] = [[], []];
  for (const [tap, approval] of [...devices[0].approvals.values()].slice(0, TAPS).entries()) {
    const { tole } = boxes.find(({ id }) => id === approval.boxId);
    const start = performance.now();
    await decide(devices[tap % devices.length].api, approval);
    toBox.push(tole.decidedAt.get(approval.remoteId) - start);
    const views = () => devices.map(({ approvals }) => approvals.get(approval.id));
    await until(() => views().every(({ status }) => status === 'approved'));
    toDevices.push(Math.max(...views().map(({ seenAt }) => seenAt)) - start);
    // Keeps the number pending where it was.
    tole.ask({ sessionId: approval.sessionId });
    await pause(BETWEEN_TAPS_MS);
  }
  const bytes = (bytesPerDevice() - bytesBefore) / (2 * TAPS);
  return { toBox, time: median(toDevices), bytes, memory: residentBytes(relay.pid) };
}

export async function measure(): Promise<Row[]> {
  const tenth = await startFleet({ boxes: 2, devices: 5 });
  const small = await exercise(tenth);
  await tenth.relay.stop();
  const whole = await startFleet({ boxes: 20, devices: 50 });
  const large = await exercise(whole);
  const { cards, gaps } = await scrollInbox(whole.relay);

  const growth = (measure: string, key: 'time' | 'bytes' | 'memory', format: (value: number) => string) => ({
    measure: `  ${measure}, a tenth → all`,
    value: `${format(small[key])} → ${format(large[key])}; ${times(large[key] / small[key])}`,
    target: '≤ 10×',
    holds: large[key] <= 10 * small[key],
  });
  return [
    latencyRow('20 boxes, 2,000 sessions, 1,000 pending, 50 devices: tap', large.toBox, 60),
    growth('tap → every device has it', 'time', ms),
    growth('relay memory', 'memory', megabytes),
    growth('bytes per change per device', 'bytes', (bytes) => `${Math.round(bytes)} B`),
    {
      measure: `  frame time, scrolling ${cards} cards`,
      value: spread(gaps),
      target: `p95 ≤ ${FRAME_MS} ms`,
      holds: p95(gaps) <= FRAME_MS,
    },
  ];
}
