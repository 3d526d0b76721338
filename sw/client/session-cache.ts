import { sessionKey } from '#protocol/keys.ts';
import { byteLength } from '#protocol/text.ts';
import type { TranscriptPage } from '#protocol/transcript.ts';
import { bounds, isOverlong, overflowing, type SessionView, type TranscriptExtent } from './cache-bounds.ts';
import { type FetchedDetail, read, type Transaction, write } from './database.ts';

const sizeOf = (record: unknown) => byteLength(JSON.stringify(record));
const entriesOf = (key: string) => IDBKeyRange.bound([key, -Infinity], [key, Infinity]);

const forget = (tx: Transaction, key: string) =>
  Promise.all([
    tx.objectStore('views').delete(key),
    tx.objectStore('details').delete(key),
    tx.objectStore('transcripts').delete(entriesOf(key)),
  ]);

async function recordView(tx: Transaction, key: string, change: Partial<SessionView>) {
  const views = tx.objectStore('views');
  await views.put({ key, detailBytes: 0, ...(await views.get(key)), ...change, viewedAt: Date.now() });
  for (const old of overflowing(await views.getAll())) await forget(tx, old);
}

/** A removed box takes its conversations with it. */
export async function forgetOtherBoxes(tx: Transaction, boxes: { id: string }[]) {
  for (const key of await tx.objectStore('views').getAllKeys())
    if (!boxes.some(({ id }) => key.startsWith(sessionKey(id, '')))) await forget(tx, key);
}

export async function keepDetail(tx: Transaction, key: string, detail: FetchedDetail) {
  const detailBytes = sizeOf(detail);
  if (detailBytes > bounds.detailBytes) return;
  await tx.objectStore('details').put(detail, key);
  await recordView(tx, key, { detailBytes });
}

async function trimStart(tx: Transaction, key: string, extent: TranscriptExtent) {
  if (!isOverlong(extent)) return;
  for await (const oldest of tx.objectStore('transcripts').iterate(entriesOf(key))) {
    extent.entries--;
    extent.bytes -= sizeOf(oldest.value);
    extent.trimmed = true;
    await oldest.delete();
    if (!isOverlong(extent)) return;
  }
}

export interface FetchedPage extends TranscriptPage {
  after: number;
  fetchedAt: number;
}

/** What is kept never has a hole: a page that does not join on to it replaces it. */
export async function keepPage(tx: Transaction, key: string, page: FetchedPage) {
  const { after, fetchedAt } = page;
  const store = tx.objectStore('transcripts');
  let extent = (await tx.objectStore('views').get(key))?.transcript;
  if (!extent || after > extent.nextAfter) {
    await store.delete(entriesOf(key));
    extent = { entries: 0, bytes: 0, nextAfter: after, trimmed: after > 0, fetchedAt };
  }
  const { nextAfter } = extent;
  const added = page.entries.filter(({ seq }) => seq > nextAfter);
  await Promise.all(added.map((entry) => store.put(entry, [key, entry.seq])));
  const transcript = {
    entries: extent.entries + added.length,
    bytes: added.reduce((sum, entry) => sum + sizeOf(entry), extent.bytes),
    nextAfter: Math.max(nextAfter, page.nextAfter),
    trimmed: extent.trimmed,
    fetchedAt,
  };
  await trimStart(tx, key, transcript);
  await recordView(tx, key, { transcript });
}

/** Counts as a viewing, so what is read offline is not the first to go. */
export const openKeptDetail = (key: string) =>
  write(async (tx) => {
    const detail = await tx.objectStore('details').get(key);
    if (detail) await recordView(tx, key, {});
    return detail;
  });

export const readKeptTranscript = (key: string) =>
  read(async (tx) => {
    const [view, entries] = await Promise.all([
      tx.objectStore('views').get(key),
      tx.objectStore('transcripts').getAll(entriesOf(key)),
    ]);
    return view?.transcript && { ...view.transcript, entries };
  });
