import { now } from '../state/clock.ts';
import { ago } from '../text/time.ts';

/** A component of its own, so that the clock's tick redraws this text and nothing around it. */
export function Ago({ time }: { time: number }) {
  return <>{ago(now.value - time)}</>;
}
