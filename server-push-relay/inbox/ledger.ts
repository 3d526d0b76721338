import { EventEmitter } from 'node:events';
import { isOpen } from '../protocol/outcome.ts';
import type { Store } from '../store/store.ts';
import type { Entry } from './entry.ts';
import { noteAnswer } from './history.ts';
import { type EntryRow, fromRow, toRow } from './rows.ts';

/** Every approval, in SQLite, with the open ones also in memory. A change is announced only once it is on disk. */
export class Ledger extends EventEmitter<{ change: [Entry] }> {
  readonly #store: Store;
  /** Oldest first. */
  readonly #open = new Map<string, Entry>();
  readonly #openByBox = new Map<string, Map<string, Entry>>();
  #pending: Entry[] | undefined;

  constructor(store: Store) {
    super();
    this.#store = store;
    for (const entry of this.#select('settledAt IS NULL ORDER BY seq')) this.#remember(entry);
  }

  get(id: string): Entry | undefined {
    return this.#open.get(id) ?? this.#select('id = ?', id)[0];
  }

  getOpen(id: string): Entry | undefined {
    return this.#open.get(id);
  }

  find(boxId: string, remoteId: string): Entry | undefined {
    const open = this.#openByBox.get(boxId)?.get(remoteId);
    return open ?? this.#select('boxId = ? AND remoteId = ?', boxId, remoteId)[0];
  }

  lastOfSession(boxId: string, sessionId: string): Entry | undefined {
    return this.#select('boxId = ? AND sessionId = ? ORDER BY seq DESC LIMIT 1', boxId, sessionId)[0];
  }

  open(boxId?: string): Entry[] {
    return [...((boxId === undefined ? this.#open : this.#openByBox.get(boxId))?.values() ?? [])];
  }

  /** Oldest first. */
  pending(): readonly Entry[] {
    this.#pending ??= this.open().filter((entry) => entry.status === 'pending');
    return this.#pending;
  }

  /** Oldest first. */
  lastSettled(count: number): Entry[] {
    return this.#select('settledAt IS NOT NULL ORDER BY settledAt DESC, seq DESC LIMIT ?', count).reverse();
  }

  save(...entries: Entry[]) {
    if (entries.length === 0) return;
    this.#store.transaction(() => {
      for (const entry of entries) {
        this.#store.put('approvals', 'id', toRow(entry));
        noteAnswer(this.#store, entry);
      }
    });
    for (const entry of entries) this.#remember(entry);
    for (const entry of entries) this.emit('change', entry);
  }

  #select(where: string, ...values: unknown[]): Entry[] {
    return this.#store.all<EntryRow>(`SELECT * FROM approvals WHERE ${where}`, ...values).map(fromRow);
  }

  #remember(entry: Entry) {
    this.#pending = undefined;
    const ofBox = this.#openByBox.get(entry.boxId) ?? new Map<string, Entry>();
    this.#openByBox.set(entry.boxId, ofBox);
    if (isOpen(entry)) {
      this.#open.set(entry.id, entry);
      ofBox.set(entry.remoteId, entry);
    } else {
      this.#open.delete(entry.id);
      ofBox.delete(entry.remoteId);
    }
  }
}
