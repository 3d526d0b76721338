import { NodError } from '../../../protocol/errors.ts';
import type { ToolUse } from './permission.ts';

/** What Claude Code gives a hook. Read by hand, since loading a schema would hold up every prompt. */
export type HookInput = Record<string, unknown> & { session_id: string };

const MAX_BYTES = 32 * 1024 * 1024;

const unreadable = (why: string) => new NodError('invalid', `Cannot read what Claude Code sent: ${why}.`);
const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const textIn = (value: unknown) => (typeof value === 'string' ? value : '');

export async function readInput(): Promise<HookInput> {
  const chunks: Buffer[] = [];
  let room = MAX_BYTES;
  for await (const chunk of process.stdin) {
    room -= chunk.length;
    if (room < 0) throw unreadable('it is over 32 MiB');
    chunks.push(chunk);
  }
  let input: unknown;
  try {
    input = JSON.parse(Buffer.concat(chunks).toString().trim());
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
