import { bounds } from './cache-bounds.ts';
import { type Draft, read, write } from './database.ts';

export const readDraft = (key: string) => read((tx) => tx.objectStore('drafts').get(key));

export const deleteDraft = (key: string) => write((tx) => tx.objectStore('drafts').delete(key));

export const saveDraft = (key: string, draft: Draft) =>
  write(async (tx) => {
    // A keystroke can land just after a sign-out has wiped everything.
    if ((await tx.objectStore('account').count()) === 0) return;
    const drafts = tx.objectStore('drafts');
    await drafts.put(draft, key);
    const oldestFirst = await drafts.index('editedAt').getAllKeys();
    await Promise.all(oldestFirst.slice(0, -bounds.drafts).map((old) => drafts.delete(old)));
  });
