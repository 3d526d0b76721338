import { rawClient } from '../../support/tole/client.ts';
import { latencyRow } from '../support/figures.ts';
import { decide, follow, nextPending, startBenchRelay } from '../support/relay.ts';
import { startBestTole, startTimedTole } from '../support/tole.ts';

const TAPS = 60;

/** `endOf` says when the box had the decision. It is called as the relay's reply arrives. */
async function timeTaps(tole, endOf: (remoteId: string) => number) {
  const relay = await startBenchRelay({ tole });
  const { api } = await relay.addDevice();
  void follow(api);
  const samples: number[] = [];
  for (let tap = 0; tap < TAPS; tap++) {
    await rawClient(tole).ask(`write tap-${tap}.txt hello`);
    const approval = await nextPending(api);
    const start = performance.now();
    await decide(api, approval);
    samples.push(endOf(approval.remoteId) - start);
  }
  await relay.stop();
  return samples;
}

export async function measure() {
  const best = await startBestTole();
  // Real tole does not say when a decision arrived, so its confirmation stands as an upper bound.
  const confirmed = await timeTaps(best, () => performance.now());
  const timed = await startTimedTole();
  const arrived = await timeTaps(timed, (id) => timed.decidedAt.get(id));
  return [
    latencyRow(`Tap → the box has it and has confirmed (${best.label})`, confirmed, 20),
    latencyRow('Tap → the box has it (simulated tole)', arrived, 20),
  ];
}
