import { setTimeout as sleep } from 'node:timers/promises';
import type { NotifyRequest } from '#protocol/desk.ts';
import { NodError } from '#protocol/errors.ts';
import { newId } from '../system/secrets.ts';
import { type CallRelay, NoReply } from './relay-link.ts';
import { RECONNECT_MS, whereFrom } from './wait.ts';

/** How long a command keeps trying a relay that does not reply. */
export const NOTICE_SECONDS = 15;
const REPLY_MS = 10_000;

/** With no relay it fails at once. After a lost reply it asks again under the same key, which notifies once. */
export async function sendNotice(relay: CallRelay, notice: NotifyRequest, signal: AbortSignal) {
  const request = { ...whereFrom(), ...notice, key: notice.key ?? newId(16) };
  for (let mayHaveArrived = false; ; await sleep(RECONNECT_MS)) {
    try {
      return await relay('POST', '/agent/notify', request, { signal, timeoutMs: REPLY_MS });
    } catch (error) {
      const code = error instanceof NodError && error.code;
      if (code === 'not_found')
        throw new NodError('unsupported', 'That relay is too old for notices. Update it.');
      mayHaveArrived ||= error instanceof NoReply;
      if (!mayHaveArrived || code !== 'unavailable') throw error;
      if (signal.aborted) throw new NoReply('The relay did not reply, so the notice may not have been sent.');
    }
  }
}
