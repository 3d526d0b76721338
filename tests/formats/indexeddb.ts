import type { Page } from 'playwright-core';

export const DATABASE = 'nod-cache:/nod/';

/** The app's database with its schema, as JSON. */
export const dumpDatabase = (page: Page) =>
  page.evaluate(async (name) => {
    const result = (request) =>
      new Promise((onsuccess, onerror) => Object.assign(request, { onsuccess, onerror })).then(
        () => request.result,
      );
    const db = await result(indexedDB.open(name));
    const tx = db.transaction(db.objectStoreNames);
    const stores = {};
    for (const store of [...db.objectStoreNames].map((storeName) => tx.objectStore(storeName))) {
      const [keys, values] = await Promise.all([result(store.getAllKeys()), result(store.getAll())]);
      stores[store.name] = {
        keyPath: store.keyPath,
        indexes: Object.fromEntries(
          [...store.indexNames].map((index) => [index, store.index(index).keyPath]),
        ),
        records: keys.map((key, index) => ({ key, value: values[index] })),
      };
    }
    db.close();
    return { version: db.version, stores };
  }, DATABASE);

/** Makes the database from a dump, as the release that wrote it left it. */
export const restoreDatabase = (page: Page, dump) =>
  page.evaluate(
    async ([name, { version, stores }]) => {
      const opening = indexedDB.open(name, version);
      opening.onupgradeneeded = () => {
        for (const [storeName, { keyPath, indexes, records }] of Object.entries(stores)) {
          const store = opening.result.createObjectStore(storeName, { keyPath });
          for (const [index, path] of Object.entries(indexes)) store.createIndex(index, path);
          for (const { key, value } of records) store.put(value, keyPath ? undefined : key);
        }
      };
      await new Promise((onsuccess, onerror) => Object.assign(opening, { onsuccess, onerror }));
      opening.result.close();
    },
    [DATABASE, dump],
  );
