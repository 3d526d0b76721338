import { limits } from '#protocol/limits.ts';
import type { TranscriptEntry, TranscriptPage, TranscriptPlace } from '#protocol/transcript.ts';
import type { Store } from '../../store/store.ts';
import { parseStored } from '../../store/stored-json.ts';
import { MASK, maskAll, maskSoFar } from '../../system/mask/mask.ts';
import { newId } from '../../system/secrets.ts';
import { attempt, type World } from '../../system/world.ts';

export type NewEntry = Pick<TranscriptEntry, 'type' | 'text'> & Partial<Omit<TranscriptEntry, 'seq' | 'id'>>;

const PAGE_BYTES = 256 * 1024;
const PAGE_ENTRIES = 200;
const SAVE_MS = 1_000;
const OF_SESSION = 'boxId = ? AND sessionId = ?';

/** Where a message that is too long for one entry is split: after a line if one ends near, never inside a character. */
function splitPoint(text: string) {
  const line = text.lastIndexOf('\n', limits.entryChars - 1) + 1;
  if (line > limits.entryChars * 0.9) return line;
  return limits.entryChars - Number((text.codePointAt(limits.entryChars - 1) ?? 0) > 0xffff);
}

/** A session's entries, which only grow, and the message that is being written after them. */
export class Transcript {
  readonly #store: Store;
  readonly #key: [boxId: string, sessionId: string];
  readonly #world: World;
  readonly #onGrowth: () => void;
  #draft = '';
  #cancelSave: (() => void) | undefined;

  constructor(store: Store, boxId: string, sessionId: string, world: World, onGrowth = () => {}) {
    this.#store = store;
    this.#key = [boxId, sessionId];
    this.#world = world;
    this.#onGrowth = onGrowth;
  }

  get isEmpty() {
    return !this.#store.get(`SELECT 1 FROM acp_entries WHERE ${OF_SESSION}`, ...this.#key);
  }

  /** Keeps what was being written when the relay last stopped. */
  recover() {
    const sql = 'SELECT draft FROM acp_sessions WHERE boxId = ? AND id = ?';
    this.#draft = this.#store.get<{ draft: string }>(sql, ...this.#key)?.draft ?? '';
    this.endMessage();
  }

  /** Gives its id. */
  add(entry: NewEntry): string {
    this.endMessage();
    const id = this.#store.relaxed(() => this.#insert(entry));
    this.#onGrowth();
    return id;
  }

  write(text: string) {
    if (!this.#draft && !text.trim()) return;
    this.#draft += text;
    while (this.#draft.length > limits.entryChars) this.#file(splitPoint(this.#draft));
    this.#cancelSave ??= this.#world.clock.after(SAVE_MS, () => this.saveDraft());
    this.#onGrowth();
  }

  endMessage() {
    if (!this.#draft) return;
    this.#file(this.#draft.length);
    this.#onGrowth();
  }

  saveDraft() {
    if (!this.#cancelSave) return;
    this.#cancelSave();
    this.#cancelSave = undefined;
    attempt(this.#world, 'save an answer', () =>
      this.#store.relaxed(() => this.#setDraft(maskSoFar(this.#draft))),
    );
  }

  page({ after, streamed }: TranscriptPlace): Omit<TranscriptPage, 'logId'> {
    const sizes = this.#store.all<{ seq: number; bytes: number }>(
      `SELECT seq, octet_length(entry) AS bytes FROM acp_entries WHERE ${OF_SESSION} AND seq > ? ORDER BY seq LIMIT ?`,
      ...this.#key,
      after,
      PAGE_ENTRIES + 1,
    );
    let room = PAGE_BYTES;
    const fitting = sizes.slice(0, PAGE_ENTRIES).filter(({ bytes }, index) => {
      room -= bytes;
      return room >= 0 || index === 0;
    });
    const nextAfter = fitting.at(-1)?.seq ?? after;
    const entries = this.#store
      .all<{ seq: number; entry: string }>(
        `SELECT seq, entry FROM acp_entries WHERE ${OF_SESSION} AND seq > ? AND seq <= ? ORDER BY seq`,
        ...this.#key,
        after,
        nextAfter,
      )
      .map(({ seq, entry }) => ({ ...parseStored<TranscriptEntry>(entry), seq }));
    const page = { entries, nextAfter, hasMore: fitting.length < sizes.length };
    if (page.hasMore || streamed === undefined || !this.#draft) return page;
    const draft = maskSoFar(this.#draft);
    // After a new entry, what the caller has is the start of an earlier message.
    const had = entries.length === 0 && streamed <= draft.length ? Math.floor(streamed) : 0;
    // The word that it has may since have become a mask.
    const lastMask = draft.lastIndexOf(MASK, had - 1);
    const from = lastMask >= 0 && had < lastMask + MASK.length ? 0 : had;
    return { ...page, streaming: { from, text: draft.slice(from) } };
  }

  #file(length: number) {
    this.#store.relaxed(() => {
      this.#insert({ type: 'assistant', text: this.#draft.slice(0, length) });
      this.#setDraft('');
    });
    this.#draft = this.#draft.slice(length);
  }

  #setDraft(draft: string) {
    this.#store.run('UPDATE acp_sessions SET draft = ? WHERE boxId = ? AND id = ?', draft, ...this.#key);
  }

  #insert(entry: NewEntry) {
    const whole = { id: newId(), parentId: null, at: this.#world.clock.now(), truncated: false, ...entry };
    const sql = 'INSERT INTO acp_entries (boxId, sessionId, entry) VALUES (?, ?, ?)';
    this.#store.run(sql, ...this.#key, JSON.stringify(maskAll(whole)));
    return whole.id;
  }
}
