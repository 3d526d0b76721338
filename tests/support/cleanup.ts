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
    process.prependOnceListener('exit', cleanUp);
  }
}

/** Like `afterTest`, but only for a test that failed. Vitest's own hook for that comes after the clean-ups. */
export function afterFailure(report: () => unknown) {
  try {
    onTestFinished(async ({ task }) => {
      if (task.result?.state === 'fail') await report();
    });
  } catch {
    // There is no current test to fail.
  }
}
