import * as z from 'zod/mini';
import type { Clock } from '../system/clock.ts';
import { jsonOf } from '../system/network.ts';
import { sha256 } from '../system/secrets.ts';

const LIFE_MS = 5 * 60_000;
const MOST_PER_DEVICE = 32;

const ClientData = z.object({ challenge: z.string() });

/** WebAuthn challenges, each good once, for one device and one intent. A restart forgets them. */
export class Challenges {
  readonly #clock: Clock;
  readonly #byDevice = new Map<string, Map<string, { intent: string; expiresAt: number; invite?: string }>>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** `invite` is the code that it was issued on, if any. */
  remember(deviceId: string, challenge: string, intent: unknown, invite?: string) {
    const open = this.#byDevice.get(deviceId) ?? new Map();
    open.set(challenge, {
      intent: sha256(JSON.stringify(intent)),
      expiresAt: this.#clock.now() + LIFE_MS,
      invite,
    });
    if (open.size > MOST_PER_DEVICE) open.delete(open.keys().next().value);
    this.#byDevice.set(deviceId, open);
  }

  /** The challenge that a credential answers, if it was issued for one of `intents`, and which. Any try spends it. */
  spend<Intent>(deviceId: string, clientDataJSON: string, ...intents: Intent[]) {
    const text = Buffer.from(clientDataJSON, 'base64url').toString();
    const challenge = ClientData.safeParse(jsonOf({ text })).data?.challenge ?? '';
    const issued = this.#byDevice.get(deviceId)?.get(challenge);
    this.#byDevice.get(deviceId)?.delete(challenge);
    if (!issued || issued.expiresAt <= this.#clock.now()) return undefined;
    const intent = intents.find((candidate) => issued.intent === sha256(JSON.stringify(candidate)));
    return intent === undefined ? undefined : { challenge, intent, invite: issued.invite };
  }
}
