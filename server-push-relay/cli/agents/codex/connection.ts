import type { Connection } from '../connection.ts';

export const connection: Connection = {
  program: 'codex',
  plan: () => [],
  connected: () => undefined,
  advice: [],
  check: async () => [],
};
