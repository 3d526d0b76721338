import { closeSync, existsSync, fstatSync, openSync, readSync } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod/mini';
import { ifText, jsonIn } from './wire.ts';

const Line = z.object({
  type: ifText,
  payload: z.looseObject({
    type: ifText,
    originator: ifText,
    cli_version: ifText,
    cwd: ifText,
    turn_id: ifText,
    call_id: ifText,
    name: ifText,
    input: ifText,
    arguments: ifText,
    output: ifText,
  }),
});
export type Line = z.infer<typeof Line>;
export type Payload = Line['payload'];

const RETRY_MS = 100;
const CHUNK_BYTES = 64 * 1024;
const RECENT_BYTES = 512 * 1024;

/** Undefined for a line of another kind. */
export const lineIn = (text: string) => Line.safeParse(jsonIn(text)).data;

/** Reads a file of lines as it grows. */
export class Tail {
  readonly #file: string;
  readonly #decoder = new StringDecoder();
  readonly #chunk = Buffer.allocUnsafe(CHUNK_BYTES);
  #offset: number;
  #partial = '';

  /** A negative `offset` counts from the end. */
  constructor(file: string, offset = 0) {
    this.#file = file;
    this.#offset = offset;
  }

  /** The whole lines since the last call. */
  *lines() {
    if (!existsSync(this.#file)) return;
    const file = openSync(this.#file, 'r');
    try {
      if (this.#offset < 0) this.#offset = Math.max(0, fstatSync(file).size + this.#offset);
      for (;;) {
        const size = readSync(file, this.#chunk, 0, CHUNK_BYTES, this.#offset);
        if (size === 0) return;
        this.#offset += size;
        const lines = this.#decoder.write(this.#chunk.subarray(0, size)).split('\n');
        lines[0] = this.#partial + lines[0];
        this.#partial = lines.pop() ?? '';
        yield* lines;
      }
    } finally {
      closeSync(file);
    }
  }
}

/** How and where a session began. Codex calls the file in which it records one a rollout. */
export function originOf(rollout: string) {
  const [first = ''] = new Tail(rollout).lines();
  const { originator, cwd, cli_version } = lineIn(first)?.payload ?? {};
  return cwd ? { folder: cwd, isExec: originator === 'codex_exec', agentVersion: cli_version } : undefined;
}

export const isCall = ({ type }: Payload) => type === 'function_call' || type === 'custom_tool_call';
export const isOutput = ({ type }: Payload) => !!type?.endsWith('_call_output');

/** What the model was told of a recent call. */
export function outputOf(rollout: string | undefined, callId: string) {
  for (const text of new Tail(rollout ?? '', -RECENT_BYTES).lines()) {
    const payload = text.includes(callId) ? lineIn(text)?.payload : undefined;
    if (payload && isOutput(payload) && payload.call_id === callId) return payload.output;
  }
}

/**
 * Whether a patch came straight from the `apply_patch` tool. One from a shell, as after `cd sub &&`, looks the same to
 * a hook, which is not told the folder that its paths start from.
 */
export async function isDirectPatch(rollout: string, patch: string, tries = 20): Promise<boolean> {
  const open = new Map<string | undefined, Payload>();
  for (const text of new Tail(rollout).lines()) {
    const payload = lineIn(text)?.payload;
    if (payload && isOutput(payload)) open.delete(payload.call_id);
    else if (payload && isCall(payload)) open.set(payload.call_id, payload);
  }
  if (open.size === 0 && tries > 1)
    return sleep(RETRY_MS).then(() => isDirectPatch(rollout, patch, tries - 1));
  const patches = [...open.values()].filter((call) =>
    (call.input ?? call.arguments)?.includes('Begin Patch'),
  );
  return (
    patches.every(({ name }) => name === 'apply_patch') &&
    patches.some(({ input }) => input?.trim() === patch.trim())
  );
}
