import { limits } from '#protocol/limits.ts';
import type { TerminalEvent } from '#protocol/terminal.ts';
import { clip } from '#protocol/text.ts';

type End = Omit<Extract<TerminalEvent, { type: 'ended' }>, 'type'>;

interface Row {
  title?: string;
  /** Typed, and not yet at work. */
  prompt?: string;
  /** Its own session and its subagents', while they work. */
  busy: Set<string>;
  /** Of the model's latest reply. */
  texts: string[];
  /** How the turn ends, unless the model is called again. */
  stop?: End;
}

/** What OpenCode calls a session until a model has named it. */
const UNNAMED = /^New session - \d{4}-/;

const bounded = (text: string) => clip(text, limits.entryChars / 2);

/** OpenCode's sessions as rows. A subagent has a session of its own, which belongs to its parent's row. */
export class Rows {
  readonly #report: (rowId: string, event: TerminalEvent) => void;
  readonly #parents = new Map<string, string>();
  readonly #rows = new Map<string, Row>();
  readonly #opened = new Set<string>();

  constructor(report: (rowId: string, event: TerminalEvent) => void) {
    this.#report = report;
  }

  rowIdOf(sessionId: string): string {
    const parent = this.#parents.get(sessionId);
    return parent ? this.rowIdOf(parent) : sessionId;
  }

  describe(id: string, parentId: string | null, title: string | null) {
    if (parentId) return void this.#parents.set(id, parentId);
    const row = this.#row(id);
    if (!title || UNNAMED.test(title) || bounded(title) === row.title) return;
    row.title = bounded(title);
    // An old session can be renamed without being opened.
    if (this.#opened.has(id)) this.open(id);
  }

  open(sessionId: string) {
    const id = this.rowIdOf(sessionId);
    this.#opened.add(id);
    this.#report(id, { type: 'opened', title: this.#row(id).title });
  }

  prompted(id: string, text: string) {
    this.#row(id).prompt = bounded(text);
  }

  busy(sessionId: string) {
    const id = this.rowIdOf(sessionId);
    const row = this.#row(id);
    if (row.busy.size === 0) {
      this.replying(id);
      // At every turn, since a relay that has restarted would take the prompt for the title.
      this.open(id);
      this.#report(id, { type: 'began', text: row.prompt ?? '' });
    }
    row.busy.add(sessionId);
    if (id === sessionId) row.prompt = undefined;
  }

  replying(id: string) {
    Object.assign(this.#row(id), { texts: [], stop: undefined });
  }

  said(id: string, text: string) {
    this.#row(id).texts.push(text);
  }

  stopping(id: string, status: End['status'], note?: string) {
    this.#row(id).stop = { status, note: note && bounded(note) };
  }

  /** A turn lasts as long as any of its subagents. */
  idle(sessionId: string) {
    const id = this.rowIdOf(sessionId);
    const { busy, texts, stop } = this.#row(id);
    if (id !== sessionId) this.#rows.delete(sessionId);
    if (!busy.delete(sessionId) || busy.size > 0) return;
    const answer = bounded(texts.join('\n\n').trim()) || undefined;
    this.#report(id, { type: 'ended', ...(stop ?? { status: 'answered', answer }) });
  }

  close(id: string) {
    if (this.#parents.has(id)) return this.idle(id);
    this.#rows.delete(id);
    if (this.#opened.delete(id)) this.#report(id, { type: 'closed' });
  }

  closeAll() {
    for (const id of this.#opened) this.close(id);
  }

  #row(id: string) {
    const row = this.#rows.get(id) ?? { busy: new Set(), texts: [] };
    this.#rows.set(id, row);
    return row;
  }
}
