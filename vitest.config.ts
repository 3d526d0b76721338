import { defineConfig } from 'vitest/config';

// Browsers and outside programs are heavy: one file at a time, with room for a slow machine.
const heavy = {
  fileParallelism: false,
  testTimeout: 90_000,
  hookTimeout: 120_000,
  globalSetup: 'tests/support/chromium.ts',
};
const expect = { poll: { timeout: 20_000, interval: 20 } };

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: 'unit',
          include: ['tests/**/*.test.ts'],
          exclude: ['tests/e2e/**', 'tests/real/**'],
          testTimeout: 45_000,
          expect,
        },
      },
      { test: { name: 'e2e', include: ['tests/e2e/**/*.test.ts'], ...heavy, expect } },
      { test: { name: 'real', include: ['tests/real/**/*.test.ts'], ...heavy, expect } },
    ],
  },
});
