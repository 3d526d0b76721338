import type { TerminalOrder } from '#protocol/terminal.ts';
import type { AgentLink } from '../link.ts';
import { Mirror } from '../mirror.ts';
import { Row } from './row.ts';

/** OpenCode never closes a session, and each open row holds a request to the relay. */
const MOST_OPEN = 20;

/** OpenCode's sessions as rows. A subagent has a session of its own, which belongs to its parent's row. */
export class Rows {
  readonly folder: string;
  agentVersion: string | undefined;
  readonly #link: AgentLink;
  readonly #obey: (row: Row, order: TerminalOrder) => Promise<void>;
  readonly #parents = new Map<string, string>();
  readonly #rows = new Map<string, Row>();
  /** The least recently used first. */
  readonly #mirrors = new Map<Row, Mirror>();
  /** By session: the last text of this turn, which may be unfinished. */
  readonly #words = new Map<string, { id: string; text: string }>();
  /** Reports go in order, and after the end of each request before them: a turn's end would withdraw it. */
  #told: Promise<unknown> = Promise.resolve();
  #lastAt = 0;

  constructor(link: AgentLink, folder: string, obey: (row: Row, order: TerminalOrder) => Promise<void>) {
    this.#link = link;
    this.folder = folder;
    this.#obey = obey;
  }

  /** The row that a session belongs to. */
  of(sessionId: string): Row {
    const parent = this.#parents.get(sessionId);
    if (parent) return this.of(parent);
    const row: Row =
      this.#rows.get(sessionId) ??
      new Row(sessionId, this.folder, (news) => {
        const at = this.now();
        this.#told = this.#told.then(() => news(this.#mirrorOf(row), at));
      });
    this.#rows.set(sessionId, row);
    return row;
  }

  /** Undefined for a subagent, of whose conversation its parent's has only the task and the result. */
  own(sessionId: string): Row | undefined {
    return this.#parents.has(sessionId) ? undefined : this.of(sessionId);
  }

  describe(id: string, parentId: string | null, title: string | null) {
    if (parentId) this.#parents.set(id, parentId);
    this.own(id)?.named(title);
  }

  wrote(sessionId: string, id: string, more: string) {
    const before = this.#words.get(sessionId);
    if (before?.id !== id && !more.trim()) return;
    const text = (before?.id === id ? before.text : '') + more;
    this.#words.set(sessionId, { id, text });
    this.own(sessionId)?.writing(id, text);
  }

  said(sessionId: string, id: string, text: string) {
    if (text.trim() && this.of(sessionId).busy.has(sessionId)) this.#words.set(sessionId, { id, text });
    this.own(sessionId)?.said(id, text);
  }

  lastWordsOf(sessionId: string) {
    return this.#words.get(sessionId)?.text;
  }

  idle(sessionId: string, left?: Parameters<Row['idle']>[1]) {
    this.#words.delete(sessionId);
    this.of(sessionId).idle(sessionId, left);
  }

  close(sessionId: string) {
    const row = this.own(sessionId);
    if (!row) return this.idle(sessionId);
    this.#rows.delete(sessionId);
    this.#told = this.#told.then(() => void this.#closeMirror(row));
  }

  async closeAll() {
    await this.#told;
    await Promise.all([...this.#mirrors.keys()].map((row) => this.#closeMirror(row)));
  }

  sessionOf({ id }: Row) {
    return { agent: 'opencode', id, folder: this.folder, agentVersion: this.agentVersion } as const;
  }

  /** Waits until the relay has what was heard so far, or for a moment if it is away. */
  async flush(row: Row) {
    await this.#told;
    await this.#mirrors.get(row)?.flush();
  }

  /** Holds back what is heard from now on. */
  waitFor(settled: Promise<unknown> | undefined) {
    this.#told = Promise.all([this.#told, settled]).then(() => {});
    return this.#told;
  }

  /** Never the same twice, since the relay orders a turn's end and a request by it. */
  now() {
    this.#lastAt = Math.max(Date.now(), this.#lastAt + 1);
    return this.#lastAt;
  }

  /** It never says that the session asks: a terminal begun with `--auto` allows everything, unknown to the server. */
  #mirrorOf(row: Row) {
    const mirror =
      this.#mirrors.get(row) ??
      new Mirror(this.#link, this.sessionOf(row), {
        takes: ['prompt', 'steer', 'cancel'],
        obey: (order) => this.#obey(row, order),
      });
    this.#mirrors.delete(row);
    if (this.#mirrors.size >= MOST_OPEN) {
      const oldest = [...this.#mirrors.keys()].find(({ busy }) => busy.size === 0);
      if (oldest) this.#rows.delete(oldest.id);
      if (oldest) void this.#closeMirror(oldest);
    }
    this.#mirrors.set(row, mirror);
    return mirror;
  }

  #closeMirror(row: Row) {
    const mirror = this.#mirrors.get(row);
    this.#mirrors.delete(row);
    return mirror?.close();
  }
}
