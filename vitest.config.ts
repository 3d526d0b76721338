import { delimiter } from 'node:path';
import { defineConfig } from 'vitest/config';
import { inhibitors } from './tests/support/find-program.ts';

process.env.PATH = inhibitors + delimiter + process.env.PATH;

// Room for a slow machine.
const heavy = {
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
          exclude: ['tests/e2e/**', 'tests/real/**', 'tests/tailscale/**'],
          testTimeout: 45_000,
          // Loading the relay anew for each file would take a quarter of the time.
          isolate: false,
          restoreMocks: true,
          // Some tests wait for real processes.
          maxWorkers: '150%',
          expect,
        },
      },
      // A browser test mostly waits, so three run side by side, once the unit tests have left the cores free.
      {
        test: {
          name: 'e2e',
          include: ['tests/e2e/**/*.test.ts'],
          ...heavy,
          isolate: false,
          maxWorkers: 3,
          sequence: { groupOrder: 1 },
          expect,
        },
      },
      {
        test: {
          name: 'real',
          include: ['tests/real/**/*.test.ts'],
          ...heavy,
          maxWorkers: 2,
          sequence: { groupOrder: 2 },
          expect,
        },
      },
      { test: { name: 'tailscale', include: ['tests/tailscale/*.test.ts'], testTimeout: 180_000, expect } },
    ],
  },
});
