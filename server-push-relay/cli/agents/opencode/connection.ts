import type { Connection } from '../connection.ts';

export const connection: Connection = {
  program: 'opencode',
  plan: () => [],
  connected: () => undefined,
  advice: [],
  check: async () => [],
};
