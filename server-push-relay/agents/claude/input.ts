import { readSync } from 'node:fs';
import { NodError } from '#protocol/errors.ts';
import type { ToolUse } from './permission.ts';

/** What Claude Code gives a hook. Read by hand, since loading a schema would hold up every prompt. */
export type HookInput = Record<string, unknown> & { session_id: string };

const MAX_BYTES = 32 * 1024 * 1024;

const unreadable = (why: string) => new NodError('invalid', `Cannot read what Claude Code sent: ${why}.`);
const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const textIn = (value: unknown) => (typeof value === 'string' ? value : '');

/** Not through `process.stdin`, which takes longer to set up than the rest of a hook's work. */
function readAll(): string {
  const buffer = Buffer.allocUnsafe(MAX_BYTES + 1);
  for (let length = 0; length <= MAX_BYTES; ) {
    const read = readSync(0, buffer, length, buffer.length - length, null);
    if (read === 0) return buffer.toString('utf8', 0, length);
    length += read;
  }
  throw unreadable('it is over 32 MiB');
}

export function readInput(): HookInput {
  const text = readAll().trim();
  let input: unknown;
  try {
    input = JSON.parse(text);
  } catch {
    throw unreadable('it is not JSON');
  }
  if (!isObject(input) || !textIn(input.session_id)) throw unreadable('it names no session');
  return input as HookInput;
}

export function toolUseIn({ tool_name, tool_input, agent_id, agent_type }: HookInput): ToolUse {
  const [tool, id] = [textIn(tool_name), textIn(agent_id)];
  if (!tool || !isObject(tool_input)) throw unreadable('it names no tool and input');
  return { tool, input: tool_input, subagent: id ? { id, type: textIn(agent_type) } : undefined };
}
