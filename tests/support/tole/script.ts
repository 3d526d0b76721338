export type ToolCall = { tool: string; input: Record<string, string> };

/** What the model does with a prompt: maybe a pause, then a tool call, a failure or an answer. */
export type Script = { waits: boolean; fails: boolean; call?: ToolCall; answer: string; quirk?: Quirk };

type Quirk = 'vary' | 'drop' | 'twice' | 'ramble';

/**
 * The prompt language that the simulator and real tole's scripted model share:
 *
 *   write <path> <content>   asks to write the file, then answers `Wrote <path>.`
 *   run <command>            asks to run the program, then answers `Ran <command>.`
 *   job <command>            asks to start it as a background job
 *   vary                     words the content anew each time that it is asked
 *   drop                     once allowed, answers without the call
 *   twice                    after the write, asks to write `<path>.2`
 *   ramble                   reads files until it runs out of steps
 *   wait                     first holds the turn open until it is released or cancelled
 *   fail                     the provider fails
 *   anything else            answers `Done: <text>`
 *
 * The single words count only before `write`, `run` or `job`, so content and commands may contain them.
 */
export function parseScript(prompt: string): Script {
  // Context from an earlier session is not an instruction.
  const text = prompt.replace(/^\[Context .*\n\n/, '');
  const action = /\b(?:write (\S+) (.+)|(run|job) (.+))/s.exec(text);
  const lead = text.slice(0, action?.index);
  const quirk = /\b(vary|drop|twice|ramble)\b/.exec(lead)?.[1] as Quirk | undefined;
  const flow = { waits: /\bwait\b/.test(lead), fails: /\bfail\b/.test(lead), quirk };
  const [, path, content, verb, command] = action ?? [];
  if (path && content) {
    const call = { tool: 'write_file', input: { path, content } };
    return { ...flow, call, answer: `Wrote ${path}.` };
  }
  if (command) {
    const call = { tool: verb === 'job' ? 'job_start' : 'run_command', input: { command } };
    return { ...flow, call, answer: `Ran ${command}.` };
  }
  return { ...flow, answer: `Done: ${text}` };
}

/** What the model makes of its script when it is asked for the `time`th time, once `ran` of its calls have run. */
export function nextCall({ call, quirk }: Script, time: number, ran: number): ToolCall | undefined {
  if (!call || (quirk === 'drop' && time > 1) || ran > (quirk === 'twice' ? 1 : 0)) return undefined;
  if (ran === 1) return { ...call, input: { ...call.input, path: `${call.input.path}.2` } };
  if (quirk !== 'vary') return call;
  return { ...call, input: { ...call.input, content: `${call.input.content} (take ${time})` } };
}

/** What every model call reports, on the simulator and on real tole alike. */
export const TOKENS_PER_STEP = { prompt: 1000, completion: 50, cached: 600 };
