import { setTimeout as pause } from 'node:timers/promises';
import { rawClient } from '../../support/tole/client.ts';
import { until } from '../support/client.ts';
import { latencyRow } from '../support/figures.ts';
import { decide, nextPending, startBenchRelay, stateOf } from '../support/relay.ts';
import { startBestTole } from '../support/tole.ts';

const TURNS = 40;
const LONGEST_THOUGHT_MS = 300;

export async function measure() {
  const tole = await startBestTole();
  const box = rawClient(tole);
  const { api, arrivalOf } = await (await startBenchRelay({ tole })).addDevice();
  const samples: number[] = [];
  for (let turn = 0; turn < TURNS; turn++) {
    const [sessionId, file] = [await box.newSession(), `turn-${turn}.txt`];
    const parked = box.prompt(sessionId, `wait write ${file} hello`);
    await until(
      async () =>
        (await stateOf(api)).sessions.some(({ id, state }) => id === sessionId && state === 'running'),
      25,
    );
    await until(tole.waiting);
    // Or the approval would always fall at the same point between two of the relay's polls.
    await pause(Math.random() * LONGEST_THOUGHT_MS);
    tole.release();
    await parked;
    const arrivedAt = (await arrivalOf(file)) + Date.now() - performance.now();
    samples.push(arrivedAt - (await box.rows()).find((row) => row.sessionId === sessionId).createdAtMs);
    await decide(api, await nextPending(api), 'deny');
  }
  return [latencyRow(`Approval in a turn → push service (${tole.label})`, samples, 250)];
}
