import { json } from 'node:stream/consumers';
import * as z from 'zod/mini';
import type { Answer } from '#protocol/answer.ts';
import { NodError } from '#protocol/errors.ts';
import type { Call } from '../../boxes/acts/call.ts';
import { describeAct } from '../../boxes/acts/describe.ts';
import { commandIn } from '../../boxes/acts/inputs.ts';
import type { AgentLink } from '../link.ts';
import { changesInPatch } from './changes.ts';
import { isDirectPatch, workspaceOfExec } from './transcript.ts';
import { fitted } from './wire.ts';

const DAEMON_MS = 2_000;

const Input = z.object({
  hook_event_name: z.string(),
  session_id: z.string(),
  transcript_path: z.nullish(z.string()),
  cwd: z.string(),
  prompt: z.nullish(z.string()),
  last_assistant_message: z.nullish(z.string()),
  tool_name: z.optional(z.string()),
  tool_input: z.optional(z.unknown()),
});
type Input = z.infer<typeof Input>;

const Patch = z.strictObject({ command: z.string() });

async function isInDaemon(sessionId: string) {
  const server = await (await import('./app-server.ts')).AppServer.open(DAEMON_MS).catch((error) => {
    if (error.code !== 'unsupported') throw error;
  });
  try {
    return (await server?.loadedThreads(DAEMON_MS))?.includes(sessionId);
  } finally {
    server?.close();
  }
}

async function callOf(
  tool: string,
  { tool_input: input, cwd, transcript_path }: Input,
  workspace: string,
): Promise<Call> {
  const command = tool === 'Bash' && commandIn(tool, input);
  // Here `cwd` is the command's own folder.
  if (command) return { ...command, folder: command.folder ?? cwd };
  const patch = tool === 'apply_patch' && Patch.safeParse(input).data?.command;
  if (!patch) return { kind: 'other', tool, input };
  if (!(await isDirectPatch(transcript_path ?? '', patch)))
    return { kind: 'other', tool, input, notes: ['Codex does not say which folder these paths start from.'] };
  const changes = await changesInPatch(patch, { folder: cwd, workspace });
  return changes ? { kind: 'edit', tool, changes } : { kind: 'other', tool, input };
}

function print({ decision, note }: Answer) {
  const denial = { behavior: 'deny', message: note || 'The user denied this.' };
  const output = {
    hookEventName: 'PermissionRequest',
    decision: decision === 'allow' ? { behavior: 'allow' } : denial,
  };
  return new Promise<undefined>((resolve, reject) =>
    process.stdout.write(JSON.stringify({ hookSpecificOutput: output }), (error) =>
      error ? reject(error) : resolve(undefined),
    ),
  );
}

export async function serveExec(connect: () => AgentLink) {
  const input = Input.safeParse(await json(process.stdin).catch(() => undefined)).data;
  if (!input) throw new NodError('invalid', 'Standard input is not what Codex gives a hook.');
  // Anything but `codex exec` has a prompt of its own, which Codex hides for as long as a hook waits.
  const workspace = await workspaceOfExec(input.transcript_path ?? '');
  // One that began as `codex exec` may since have been resumed in a terminal.
  if (!workspace || (await isInDaemon(input.session_id))) return;
  const { hook_event_name: event, cwd, tool_name: tool, last_assistant_message: answer } = input;
  const session = { agent: 'codex', id: input.session_id, folder: workspace } as const;
  const link = connect();
  if (event === 'UserPromptSubmit')
    await link.report(session, { type: 'began', text: fitted(input.prompt ?? '') });
  if (event === 'Stop')
    await link.report(session, {
      type: 'ended',
      status: 'answered',
      answer: answer ? fitted(answer) : undefined,
    });
  if (event === 'SessionEnd') await link.report(session, { type: 'closed' });
  if (event !== 'PermissionRequest' || !tool) return;

  const place = { folder: tool === 'Bash' ? workspace : cwd, workspace };
  const describe = async () => describeAct(await callOf(tool, input, workspace), place);
  // A Codex that is killed leaves its hook behind.
  const parent = process.ppid;
  const orphaned = new AbortController();
  const gone = { result: 'withdrawn', reason: 'Codex stopped waiting.' };
  setInterval(() => process.ppid !== parent && orphaned.abort(gone), 500).unref();
  await link.ask({ session, describe, apply: print, alsoInTerminal: false, ended: orphaned.signal });
}
