import { createParser } from 'eventsource-parser';
import type { Clock } from '../../system/clock.ts';
import { jsonOf } from '../../system/network.ts';
import type { GurtosClient } from './client.ts';
import { type LogEvent, readEvent } from './events.ts';

// The box sends a beat every 25 seconds.
const SILENCE_MS = 60_000;

/**
 * The events after `seq`, in the batches that they arrive in, with undefined for one that cannot be read. The first
 * batch is empty and says that the stream is open. It ends only by throwing.
 */
export async function* eventBatches(client: GurtosClient, seq: number, clock: Clock, signal: AbortSignal) {
  const link = new AbortController();
  const hangUp = () => link.abort(new Error('its event stream went silent'));
  signal.addEventListener('abort', hangUp);
  let stopWatching = clock.after(SILENCE_MS, hangUp);
  const batch: (LogEvent | undefined)[] = [];
  const parser = createParser({ onEvent: ({ data }) => batch.push(readEvent(jsonOf({ text: data }))) });
  try {
    signal.throwIfAborted();
    const chunks = await client.stream(`/log/stream?after=${seq}`, link.signal);
    yield batch.splice(0);
    for await (const chunk of chunks) {
      stopWatching();
      stopWatching = clock.after(SILENCE_MS, hangUp);
      parser.feed(chunk);
      if (batch.length > 0) yield batch.splice(0);
    }
    throw new Error('it closed its event stream');
  } catch (error) {
    throw link.signal.reason ?? error;
  } finally {
    stopWatching();
    signal.removeEventListener('abort', hangUp);
    link.abort();
  }
}
