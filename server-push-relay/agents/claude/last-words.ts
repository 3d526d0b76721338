import { setTimeout as sleep } from 'node:timers/promises';
import { textIn } from './input.ts';
import { callKey } from './permission.ts';
import { Tail } from './tail.ts';

const LAST_BYTES = 1_000_000;
/** The transcript is written about a tenth of a second late. */
const LAG_MS = 400;
const LOOK_MS = 20;

/** What the model last wrote, in the same turn, before a call that has no result yet. Read by hand, as a hook's input is. */
export async function lastWordsBefore(call: string, transcript: string): Promise<string | undefined> {
  const tail = new Tail(transcript, LAST_BYTES);
  const before = new Map<unknown, string | undefined>();
  let words: string | undefined;
  for (let waited = 0; ; waited += LOOK_MS) {
    for (const { type, message, isMeta } of tail.read().map(Object)) {
      if ((type !== 'user' && type !== 'assistant') || isMeta) continue;
      for (const block of [message?.content].flat().map(Object)) {
        if (block.type === 'tool_result') before.delete(block.tool_use_id);
        else if (type === 'user') words = undefined;
        else if (block.type === 'text') words = textIn(block.text).trim() || words;
        else if (
          block.type === 'tool_use' &&
          callKey({ tool: block.name, input: Object(block.input) }) === call
        )
          before.set(block.id, words);
      }
    }
    if (before.size > 0 || waited >= LAG_MS) return [...before.values()].at(-1);
    await sleep(LOOK_MS);
  }
}
