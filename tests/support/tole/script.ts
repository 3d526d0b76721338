export type ToolCall = { tool: string; input: Record<string, string> };

/** What the model does with a prompt: maybe a pause, then a tool call, a failure or an answer. */
export type Script = { waits: boolean; fails: boolean; call?: ToolCall; answer: string };

/**
 * The prompt language that the simulator and real tole's scripted model share:
 *
 *   write <path> <content>   asks to write the file, then answers `Wrote <path>.`
 *   run <command>            asks to run the program, then answers `Ran <command>.`
 *   wait                     first holds the turn open until it is released or cancelled
 *   fail                     the provider fails
 *   anything else            answers `Done: <text>`
 *
 * `wait` and `fail` count only before `write` or `run`, so content and commands may contain them.
 */
export function parseScript(prompt: string): Script {
  // Context from an earlier session is not an instruction.
  const text = prompt.replace(/^\[Context .*\n\n/, '');
  const action = /\b(?:write (\S+) (.+)|run (.+))/s.exec(text);
  const lead = text.slice(0, action?.index);
  const flow = { waits: /\bwait\b/.test(lead), fails: /\bfail\b/.test(lead) };
  const [, path, content, command] = action ?? [];
  if (path && content) {
    const call = { tool: 'write_file', input: { path, content } };
    return { ...flow, call, answer: `Wrote ${path}.` };
  }
  if (command) {
    const call = { tool: 'run_command', input: { command } };
    return { ...flow, call, answer: `Ran ${command}.` };
  }
  return { ...flow, answer: `Done: ${text}` };
}

/** What every model call reports, on the simulator and on real tole alike. */
export const TOKENS_PER_STEP = { prompt: 1000, completion: 50, cached: 600 };
