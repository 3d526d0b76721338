import { type DBSchema, type IDBPDatabase, type IDBPTransaction, openDB, type StoreNames } from 'idb';
import type { Answer, Verdict } from '#protocol/answer.ts';
import type { Approval } from '#protocol/approval.ts';
import type { BoxInfo } from '#protocol/box.ts';
import type { Device } from '#protocol/device.ts';
import type { RuleList } from '#protocol/rule.ts';
import type { Image, Session, SessionDetail } from '#protocol/session.ts';
import type { TranscriptEntry } from '#protocol/transcript.ts';
import type { SessionView } from './cache-bounds.ts';
import { announceChange } from './changes.ts';
import { randomId } from './random-id.ts';
import { scoped } from './scope.ts';

export interface Account {
  token: string;
  device: Device;
  pushWanted: boolean;
  /** The relay's preference for this device, which the worker's own notices must follow with no network. */
  hideDetails?: boolean;
  /** Until a gateway is met, the token goes in `Authorization`, and from then on in the body. Proxies log neither. */
  behindGateway?: boolean;
}

/** How far the cache has followed the relay. */
export interface Cursor {
  rev: number | null;
  /** Counts writes. Revisions cannot be ordered, so this is how a poll learns that it was overtaken. */
  generation: number;
  syncedAt: number | null;
  /** How far the relay's clock is ahead of this device's. */
  clockOffset: number;
  /** The latest answers that this device gave too, after another had. The relay names only the first. */
  seconded?: string[];
}

export interface OutboxEntry extends Answer {
  approvalId: string;
  digest: string;
  expiresAt: number | null;
  via: 'app' | 'notification';
  decidedAt: number;
  /** The cursor's at that moment. `decidedAt` is only as good as this was. */
  clockOffset: number;
  /** Names it to the relay. */
  answerId: string;
  state: 'queued' | 'sending';
  /** True once a post of it has got no answer. Only the relay can then take it back. */
  mayHaveArrived: boolean;
  /** It is to be taken back, and never sent again. `note` tells of that loss once that is confirmed. */
  withdrawal?: { note: string | null };
}

/** Why this device's answer did not stand. It stays, with its approval, until it is dismissed. */
export interface Setback {
  approvalId: string;
  decision: Verdict;
  text: string;
  /** True when the answer is known not to have counted. One that was too late to withdraw may well have. */
  isLoss?: boolean;
}

export type SetbackNews = Pick<Setback, 'text' | 'isLoss'>;

export interface FetchedDetail extends SessionDetail {
  fetchedAt: number;
}

export interface KeptEntry extends TranscriptEntry {
  /** The entry before it in the log is not here. */
  followsGap?: boolean;
}

export interface FetchedRules extends RuleList {
  fetchedAt: number;
}

/** What was typed into a form and not sent yet. */
export interface Draft {
  fields: Record<string, string | boolean>;
  /** A send of these very fields whose outcome is not known. */
  attempt?: { requestId: string; path: string };
  editedAt: number;
}

/** All of an approval that the state has only the start of. */
export type WholeText = Pick<Approval, 'subject' | 'detail' | 'preview'> &
  Partial<Pick<Approval, 'title' | 'omitted' | 'spend' | 'asker' | 'link' | 'questions'>>;

interface Schema extends DBSchema {
  account: { key: 'current'; value: Account };
  signedOut: { key: 'current'; value: { reason: string | null } };
  cursor: { key: 'current'; value: Cursor };
  boxes: { key: 'current'; value: BoxInfo[] };
  approvals: { key: string; value: Approval; indexes: { status: string } };
  sessions: { key: string; value: Session };
  outbox: { key: string; value: OutboxEntry };
  notes: { key: string; value: Setback };
  views: { key: string; value: SessionView };
  details: { key: string; value: FetchedDetail };
  transcripts: { key: [sessionKey: string, seq: number]; value: KeptEntry };
  pictures: { key: [sessionKey: string, id: string]; value: Image };
  rules: { key: 'current'; value: FetchedRules };
  /** By digest. */
  texts: { key: string; value: WholeText };
  drafts: { key: string; value: Draft; indexes: { editedAt: number } };
}

export const stores = [
  'account',
  'signedOut',
  'cursor',
  'boxes',
  'approvals',
  'sessions',
  'outbox',
  'notes',
  'views',
  'details',
  'transcripts',
  'pictures',
  'rules',
  'texts',
  'drafts',
] as const;
export type Transaction<Mode extends IDBTransactionMode = 'readwrite'> = IDBPTransaction<
  Schema,
  typeof stores,
  Mode
>;

type Upgrading = IDBPTransaction<Schema, StoreNames<Schema>[], 'versionchange'>;

/** Upgrade n makes version n. Add to the end, and never edit one that has shipped. */
const upgrades: ((db: IDBPDatabase<Schema>, tx: Upgrading) => unknown)[] = [
  (db) => {
    for (const name of ['account', 'signedOut', 'cursor', 'boxes', 'sessions'] as const)
      db.createObjectStore(name);
    db.createObjectStore('approvals').createIndex('status', 'status');
    db.createObjectStore('outbox', { keyPath: 'approvalId' });
    db.createObjectStore('notes', { keyPath: 'approvalId' });
    db.createObjectStore('views', { keyPath: 'key' });
    db.createObjectStore('details');
    db.createObjectStore('transcripts');
    db.createObjectStore('drafts').createIndex('editedAt', 'editedAt');
  },
  async (db, tx) => {
    db.createObjectStore('texts');
    // Format 1 did not record whether a queued answer had been tried.
    const outbox = tx.objectStore('outbox');
    for (const entry of await outbox.getAll()) await outbox.put({ ...entry, mayHaveArrived: true });
  },
  async (db, tx) => {
    db.createObjectStore('pictures');
    db.createObjectStore('rules');
    // Format 1 gave an answer no id, and format 2 left those as they were.
    const outbox = tx.objectStore('outbox');
    for (const entry of await outbox.getAll())
      if (!entry.answerId) await outbox.put({ ...entry, answerId: randomId() });
    // Until format 3, only a setback's words told of a loss.
    const setbacks = tx.objectStore('notes');
    for (const setback of await setbacks.getAll())
      if (/^Your \w+ did not count/.test(setback.text)) await setbacks.put({ ...setback, isLoss: true });
  },
];

async function upgradeFrom(version: number, db: IDBPDatabase<Schema>, tx: Upgrading) {
  for (const upgrade of upgrades.slice(version)) await upgrade(db, tx);
}

let opened: Promise<IDBPDatabase<Schema>> | undefined;

function forgetConnection() {
  opened = undefined;
}

function database() {
  opened ??= openDB<Schema>(scoped('cache'), upgrades.length, {
    upgrade(db, oldVersion, _newVersion, tx) {
      // The opening fails with the transaction, and reports it. One that has failed already cannot be aborted.
      const upgraded = upgradeFrom(oldVersion, db, tx).catch(() => tx.abort());
      void Promise.allSettled([upgraded, tx.done]);
    },
    blocking(_current, _wanted, event) {
      (event.target as IDBDatabase).close();
      forgetConnection();
    },
    // Clearing site data ends the connection, and is announced in no other way.
    terminated() {
      forgetConnection();
      announceChange();
    },
  }).catch((error) => {
    forgetConnection();
    throw error;
  });
  return opened;
}

async function transact<Mode extends IDBTransactionMode, T>(
  mode: Mode,
  work: (tx: Transaction<Mode>) => Promise<T>,
) {
  const tx = (await database()).transaction(stores, mode);
  const [result] = await Promise.all([work(tx), tx.done]).catch((error) => {
    // An open request learns only that it was aborted, and the transaction knows why.
    throw tx.error ?? error;
  });
  return result;
}

export const read = <T>(work: (tx: Transaction<'readonly'>) => Promise<T>) => transact('readonly', work);

/** Resolves once committed. `work` may await only the transaction's own requests, or it commits early. */
export const write = <T>(work: (tx: Transaction) => Promise<T>) => transact('readwrite', work);
