import { setTimeout as sleep } from 'node:timers/promises';
import type { Changes } from '#protocol/changes.ts';
import { limits } from '#protocol/limits.ts';
import type { TerminalSession } from '#protocol/terminal.ts';
import { hasGitAbove } from '../boxes/changes/snapshot.ts';
import { Starts, totalsToTell } from '../boxes/changes/starts.ts';

/** Reads a terminal session's changes on its own machine, one reading at a time, and sends each. Nothing here throws. */
export class ChangesSender {
  readonly #read: () => Promise<Changes>;
  readonly #post: (changes: Changes) => Promise<unknown>;
  readonly #folder: string;
  #reading: Promise<unknown>;
  /** Settles once all readings so far are with the relay, or have failed to get there. */
  sent: Promise<unknown> = Promise.resolve();

  constructor(
    dataDir: string,
    { agent, id }: TerminalSession,
    folder: string,
    post: (changes: Changes) => Promise<unknown>,
  ) {
    const starts = new Starts(dataDir);
    const key = `terminal ${agent} ${id}`;
    this.#reading = Promise.resolve(starts.begin(key, folder));
    this.#read = () => starts.read(key, folder);
    this.#post = post;
    this.#folder = folder;
  }

  get isInRepository() {
    return hasGitAbove(this.#folder);
  }

  /** With `isAsked`, someone waits, and is told of a failure too. */
  send(isAsked = false) {
    const reading = this.#reading.then(this.#read);
    this.#reading = reading;
    this.sent = Promise.all([reading, this.sent])
      .then(([changes]) => (changes.totals || isAsked) && this.#post(changes))
      .catch(() => {});
    return reading;
  }

  /** Sends a reading, and gives its totals if they come soon. */
  totals() {
    return Promise.race([this.send().then(totalsToTell), sleep(limits.totalsMs, undefined, { ref: false })]);
  }
}
