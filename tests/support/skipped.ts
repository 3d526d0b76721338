import { test } from 'vitest';

/** Stands in for tests that need a missing program. With NOD_TEST_REQUIRE_REAL=1 it fails instead. */
export function skipLoudly(what: string, how: string) {
  if (process.env.NOD_TEST_REQUIRE_REAL === '1') {
    test(what, () => {
      throw new Error(`Cannot run "${what}", and NOD_TEST_REQUIRE_REAL=1 forbids skipping it. ${how}`);
    });
    return;
  }
  // Not `console`: reporters may hide the console output of a file that does not fail.
  process.stderr.write(`\n!!! SKIPPED: ${what}\n!!! ${how}\n\n`);
  test.skip(what);
}

/** `test`, unless what it needs is missing here. */
export const testIf = (isPossible: unknown, how: string) =>
  isPossible ? test : (what: string) => skipLoudly(what, how);
