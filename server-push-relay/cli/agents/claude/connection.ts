import type { Connection } from '../connection.ts';

export const connection: Connection = {
  program: 'claude',
  plan: () => [],
  connected: () => undefined,
  advice: [],
  check: async () => [],
};
