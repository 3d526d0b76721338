import { createInterface } from 'node:readline';
import type { Hook } from '../link.ts';
import { Bridge } from './bridge.ts';

/** The plugin starts this once for a folder, and in it. It lasts as long as its input. */
export const hook: Hook = async (connect) => {
  // OpenCode can be gone before its last answer, and its rows must still be closed.
  process.stdout.on('error', () => {});
  const bridge = new Bridge(connect({ stays: true }), process.cwd(), (line) => process.stdout.write(line));
  for await (const line of createInterface({ input: process.stdin })) bridge.hear(line);
  await bridge.close();
};
