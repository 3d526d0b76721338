import { createReadStream, existsSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod/mini';

const text = z.catch(z.optional(z.string()), undefined);
const Line = z.object({
  payload: z.object({
    type: text,
    originator: text,
    cwd: text,
    call_id: text,
    name: text,
    input: text,
    arguments: text,
  }),
});
type Entry = z.infer<typeof Line>['payload'];

const RETRY_MS = 100;

function entryIn(line: string): Entry | undefined {
  try {
    return Line.parse(JSON.parse(line)).payload;
  } catch {
    // Of another kind, or still being written.
    return undefined;
  }
}

async function* entriesOf(file: string) {
  const input = createReadStream(file);
  try {
    for await (const line of createInterface({ input })) yield entryIn(line);
  } finally {
    input.destroy();
  }
}

/** The folder in which `codex exec` began a session. Undefined for a session that began any other way. */
export async function workspaceOfExec(file: string): Promise<string | undefined> {
  if (!existsSync(file)) return undefined;
  for await (const first of entriesOf(file))
    return first?.originator === 'codex_exec' ? first.cwd : undefined;
}

/**
 * Whether a patch came straight from the `apply_patch` tool. One from a shell, as after `cd sub &&`, looks the same to
 * a hook, which is not told the folder that its paths start from.
 */
export async function isDirectPatch(file: string, patch: string, tries = 20): Promise<boolean> {
  const open = new Map<string | undefined, Entry>();
  for await (const entry of entriesOf(file)) {
    if (entry?.type?.endsWith('_call_output')) open.delete(entry.call_id);
    else if (entry?.type?.endsWith('_call')) open.set(entry.call_id, entry);
  }
  if (open.size === 0 && tries > 1) return sleep(RETRY_MS).then(() => isDirectPatch(file, patch, tries - 1));
  const patches = [...open.values()].filter((call) =>
    (call.input ?? call.arguments)?.includes('Begin Patch'),
  );
  return (
    patches.every(({ name }) => name === 'apply_patch') &&
    patches.some(({ input }) => input?.trim() === patch.trim())
  );
}
