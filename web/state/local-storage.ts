/** Gives undefined in browsers that block site data, which throw on any access. */
export function withStorage<T>(use: (storage: Storage) => T) {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}
