import type { Changes } from '#protocol/changes.ts';
import type { TerminalSession } from '#protocol/terminal.ts';
import { Starts } from '../boxes/changes/starts.ts';

type Post = (reading: { changes: Changes; endsTurn: boolean }) => Promise<unknown>;

/** Reads a terminal session's changes on its own machine, one reading at a time, and sends each. Nothing here throws. */
export class ChangesSender {
  readonly #read: () => Promise<Changes>;
  readonly #post: Post;
  /** Settles once all readings so far are with the relay, or have failed to get there. */
  sent: Promise<unknown>;

  constructor(dataDir: string, { agent, id }: TerminalSession, folder: string, post: Post) {
    const starts = new Starts(dataDir);
    const key = `terminal ${agent} ${id}`;
    this.sent = Promise.resolve(starts.begin(key, folder));
    this.#read = () => starts.read(key, folder);
    this.#post = post;
  }

  send(endsTurn = false) {
    this.sent = this.sent
      .then(this.#read)
      .then((changes) => this.#post({ changes, endsTurn }))
      .catch(() => {});
  }
}
