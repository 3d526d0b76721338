import type { Outbound } from '../system/network.ts';
import type { Notice } from './notice.ts';
import type { Subscription } from './subscriptions.ts';

export interface Moment {
  publicUrl: string;
  pending: number;
  now: number;
}

/** What the queue has to know of where its notices are shown. */
export interface Manners {
  /** Whether a notification can be replaced without buzzing again. */
  replacesQuietly: boolean;
  /** Whether Nod's own worker runs there, and so tidies up and shows the outcome of its own taps. */
  runsWorker: boolean;
}

export interface Channel {
  manners(subscription: Subscription): Manners;
  request(subscription: Subscription, notice: Notice, moment: Moment): Outbound;
}
