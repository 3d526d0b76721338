import { createInterface } from 'node:readline';
import type { Hook } from '../link.ts';
import { Bridge } from './bridge.ts';
import { readLine } from './wire.ts';

/** The plugin starts this once, in OpenCode's folder. It lasts as long as its input. */
export const hook: Hook = async (connect) => {
  // OpenCode can be gone before its last answer, and its rows must still be closed.
  process.stdout.on('error', () => {});
  const bridge = new Bridge(connect({ stays: true }), process.cwd(), (post) =>
    process.stdout.write(`${JSON.stringify(post)}\n`),
  );
  for await (const text of createInterface({ input: process.stdin })) {
    const line = readLine(text);
    if (line) bridge.hear(line);
  }
  await bridge.close();
};
