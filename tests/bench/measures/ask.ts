import { fork } from 'node:child_process';
import { once } from 'node:events';
import { get } from 'node:http';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as pause } from 'node:timers/promises';
import { afterTest } from '../../support/cleanup.ts';
import { findNtfy, HOW_TO_INSTALL_NTFY, startNtfy } from '../../support/ntfy.ts';
import { tempDir } from '../../support/temp.ts';
import { client } from '../support/client.ts';
import { p95, type Row, spread, times } from '../support/figures.ts';
import { startPushSink } from '../support/push-sink.ts';
import { decide, nextPending, startBenchRelay } from '../support/relay.ts';

const WARM_UP = 20;
const SAMPLES = 200;
/** Lets the last sample's leftover work end before the next is timed. */
const REST_MS = 20;

async function deskTimer() {
  const relay = await startBenchRelay();
  const { api, arrivalOf } = await relay.addDevice();
  return async (question: string) => {
    const start = performance.now();
    // Held until it is answered, as the route does by default.
    const answer = relay.terminal('POST', '/agent/ask', { question });
    const arrivedAt = await arrivalOf(question);
    await decide(api, await nextPending(api));
    await answer;
    return arrivedAt - start;
  };
}

async function ntfyTimer() {
  const { url } = await startNtfy();
  const [stream] = await once(get(`${url}/bench/json`), 'response');
  const lines = createInterface(stream);
  return async (message: string) => {
    const arrival = new Promise<number>((resolve) =>
      lines.on('line', function look(line) {
        if (!line.includes(message)) return;
        resolve(performance.now());
        lines.off('line', look);
      }),
    );
    const start = performance.now();
    await client(url)('POST', '/', { topic: 'bench', message });
    return (await arrival) - start;
  };
}

async function leastTimer() {
  const { subscription, arrivalOf } = (await startPushSink()).subscribe();
  const program = join(import.meta.dirname, '../support/least-relay.ts');
  const child = fork(program, [join(tempDir(), 'asks'), JSON.stringify(subscription)]);
  afterTest(() => child.kill());
  const [port] = await once(child, 'message');
  return async (question: string) => {
    const start = performance.now();
    await client(`http://127.0.0.1:${port}`)('POST', '/', { question });
    return (await arrivalOf(question)) - start;
  };
}

export async function measure(): Promise<Row[]> {
  const timers = [await leastTimer(), await deskTimer(), ...(findNtfy() ? [await ntfyTimer()] : [])];
  const samples = timers.map((): number[] => []);
  // Taken in turns, so that a busy moment on the machine falls on all alike.
  for (let round = -WARM_UP; round < SAMPLES; round++) {
    for (const [index, time] of timers.entries()) {
      await pause(REST_MS);
      const took = await time(`Deploy build ${round}?`);
      if (round >= 0) samples[index].push(took);
    }
  }
  const [least, desk, ntfy] = samples;
  const ratio = ntfy && p95(desk) / p95(ntfy);
  return [
    {
      measure: 'Desk ask → push service, encrypted and durable',
      value: spread(desk) + (ntfy ? `; ${times(ratio)} ntfy` : ''),
      target: 'p95 ≤ 2× ntfy',
      holds: ntfy && ratio <= 2,
    },
    {
      measure: '  real ntfy with SQLite, publish → subscriber',
      value: ntfy ? spread(ntfy) : `not installed: ${HOW_TO_INSTALL_NTFY}`,
    },
    {
      measure: '  a bare Node server that only syncs, encrypts and posts',
      value: spread(least) + (ntfy ? `; ${times(p95(least) / p95(ntfy))} ntfy` : ''),
    },
  ];
}
