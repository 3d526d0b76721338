import { onTestFinished } from 'vitest';

/**
 * Runs `cleanUp` when the current test ends, last registered first. In a `beforeAll` or a plain script there
 * is no current test: it then runs when the process exits, as far as its first `await`.
 */
export function afterTest(cleanUp: () => unknown) {
  try {
    onTestFinished(async () => {
      await cleanUp();
    });
  } catch {
    process.setMaxListeners(process.getMaxListeners() + 1);
    process.once('exit', cleanUp);
  }
}
