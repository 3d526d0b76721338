const ROOM = 4 * 1024 * 1024;

/** Does to the app's storage what a browser short of space does. */
export function storageOf({ phone, gateway: { origin } }) {
  const { cdp } = phone.worker;
  const setQuota = (quotaSize: number) => cdp.send('Storage.overrideQuotaForOrigin', { origin, quotaSize });
  const evict = () => cdp.send('Storage.clearDataForOrigin', { origin, storageTypes: 'indexeddb' });
  return {
    evict,
    free: () => setQuota(ROOM),

    /** Comes before `fill`. IndexedDB trusts the free space it last saw for 30 s, unless a write is larger than that. */
    async ration() {
      // Cleared while it is first being created, a database hangs Chromium for every later opening.
      await phone.page.getByLabel('Device name').waitFor();
      await setQuota(ROOM);
      await evict();
    },

    async fill() {
      await setQuota(1);
      await phone.page.evaluate(async (bytes) => {
        const opening = indexedDB.open('ballast');
        opening.onupgradeneeded = () => opening.result.createObjectStore('ballast');
        await new Promise((done) => Object.assign(opening, { onsuccess: done, onerror: done }));
        if (opening.error) return;
        const tx = opening.result.transaction('ballast', 'readwrite');
        tx.objectStore('ballast').put(new Blob([new Uint8Array(bytes)]), 0);
        await new Promise((onabort, oncomplete) => Object.assign(tx, { onabort, oncomplete }));
      }, 2 * ROOM);
    },
  };
}
