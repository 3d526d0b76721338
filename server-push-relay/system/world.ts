import { messageOf } from '#protocol/errors.ts';
import { visibleLine } from '#protocol/text.ts';
import { type Clock, systemClock } from './clock.ts';
import { type Send, type Stream, send, stream } from './network.ts';
import { type Processes, processes } from './processes.ts';

/** Everything outside the process that the relay touches, passed in so that a test can stand in for it. */
export interface World {
  clock: Clock;
  send: Send;
  stream: Stream;
  processes: Processes;
  log(line: string): void;
}

export const realWorld: World = {
  clock: systemClock,
  send,
  stream,
  processes,
  log: (line) => console.error(`nod: ${visibleLine(line)}`),
};

/** Runs background work whose failure must not stop the relay: it is logged, and the next round tries again. */
export function attempt(world: World, what: string, work: () => void) {
  try {
    work();
  } catch (error) {
    world.log(`Could not ${what}: ${messageOf(error)}`);
  }
}
