import { NodError } from '#protocol/errors.ts';
import type { TerminalOrder } from '#protocol/terminal.ts';
import type { AgentLink } from '../link.ts';
import { Requests } from './requests.ts';
import type { Row } from './row.ts';
import { Rows } from './rows.ts';
import { Version1 } from './version-1.ts';
import { Version2 } from './version-2.ts';
import { PluginLine, type Post, type Version } from './wire.ts';

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {}
}

/** Between OpenCode's plugin in one folder and the relay. */
export class Bridge {
  readonly #write: (line: string) => void;
  readonly #rows: Rows;
  readonly #requests: Requests;
  readonly #posts = new Map<string, (ok: boolean | undefined) => void>();
  #postCount = 0;
  #isClosed = false;
  #opencode: Version;

  constructor(link: AgentLink, folder: string, write: (line: string) => void) {
    this.#write = write;
    this.#rows = new Rows(link, folder, (row, order) => this.#obey(row, order));
    this.#requests = new Requests(link, this.#rows, () => this.#opencode);
    this.#opencode = new Version1(this.#rows, this.#requests, this.#post);
  }

  hear(text: string) {
    const line = parsed(text);
    const own = PluginLine.safeParse(line).data;
    if (!own) return void this.#opencode.hear(line);
    if (own.type === 'version2') {
      this.#rows.agentVersion = own.properties.version;
      this.#opencode = new Version2(this.#rows, this.#requests, this.#post, own.properties.pid);
      return;
    }
    this.#posts.get(own.properties.requestID)?.(own.properties.ok);
    this.#posts.delete(own.properties.requestID);
  }

  async close() {
    this.#isClosed = true;
    this.#requests.withdraw();
    for (const posted of this.#posts.values()) posted(undefined);
    await this.#rows.closeAll();
  }

  readonly #post: Post = (url, body) =>
    new Promise((posted) => {
      if (this.#isClosed) return posted(false);
      const requestID = `${++this.#postCount}`;
      this.#posts.set(requestID, posted);
      this.#write(`${JSON.stringify({ requestID, url, body })}\n`);
    });

  async #obey(row: Row, order: TerminalOrder) {
    const isTaken = await (order.type === 'cancel'
      ? this.#cancel(row)
      : this.#opencode.prompt(row.id, order.text));
    if (isTaken === undefined) throw new NodError('unconfirmed', 'OpenCode ended before it replied.');
    if (!isTaken) throw new NodError('conflict', 'OpenCode did not take it. Use its terminal.');
  }

  async #cancel(row: Row) {
    row.isCancelled = row.busy.size > 0;
    // Interrupted with a request open, OpenCode leaves its dialog in the terminal for good.
    await this.#requests.dismiss(row);
    const sessionIds = [...new Set([row.id, ...row.busy])];
    const [isTaken] = await Promise.all(sessionIds.map((id) => this.#opencode.interrupt(id)));
    if (!isTaken) row.isCancelled = false;
    return isTaken;
  }
}
