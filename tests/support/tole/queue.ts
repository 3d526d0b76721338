import { existsSync } from 'node:fs';
import { resolve, sep } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Script, ToolCall } from './script.ts';
import { announce } from './sessions.ts';
import type { Queued, Session, State } from './state.ts';
import type { Json } from './wire.ts';

export const LIFETIME_SECONDS = 900;
const EXPIRED_ROW_LINGERS_MS = 60_000;
const TARGET_CHARS = 1000;
const PREVIEW_LINES = 12;
const PREVIEW_CHARS = 400;

export const isInside = (folder: string, path: string) => path === folder || path.startsWith(folder + sep);

/** Queues the script's call. `overrides` replace fields of the row. */
export function enqueue(
  state: State,
  session: Session,
  script: Script,
  call: ToolCall,
  overrides: Json = {},
) {
  const { tool, input } = call;
  const row = {
    id: state.newId('apr'),
    sessionId: session.id,
    tool,
    description: describe(call),
    status: 'pending',
    createdAtMs: state.now(),
    expiresInSeconds: LIFETIME_SECONDS,
    ...(state.isCurrent && { summary: summarize(session, input) }),
    ...overrides,
  };
  if (row.summary == null) delete row.summary;
  state.queue.set(row.id, { row, script, call, granted: false, audited: false });
  session.parked.add(script);
  announce(session, 'approval_requested', row);
  return structuredClone(row);
}

function describe({ tool, input }: ToolCall) {
  if (tool === 'job_start') return `start job: ${input.command.replace(/['"]/g, '')}`;
  return input.command ? `run: ${input.command}` : `write file ${input.path}`;
}

function summarize(session: Session, { command, path = '', content = '' }: ToolCall['input']) {
  if (command) {
    const target = command.slice(0, TARGET_CHARS);
    return {
      kind: 'run_program',
      effect: 'runs_program',
      target,
      insideWorkspace: false,
      ...preview([`$ ${command}`]),
      targetTruncated: target !== command,
    };
  }
  const file = resolve(session.folder, path);
  const replaces = existsSync(file);
  return {
    kind: replaces ? 'replace_file' : 'create_file',
    effect: replaces ? 'replaces_no_backup' : 'adds',
    target: path,
    insideWorkspace: isInside(session.folder, file),
    ...preview(content.split('\n').map((line) => `+ ${line}`)),
  };
}

function preview(lines: string[]) {
  const shown = lines.slice(0, PREVIEW_LINES).map((line) => line.slice(0, PREVIEW_CHARS));
  const previewTruncated = shown.join('\n') !== lines.join('\n');
  return { targetTruncated: false, preview: shown, previewTruncated };
}

export function expire(state: State, queued: Queued) {
  if (state.isCurrent && queued.row.status === 'pending') {
    queued.row.status = 'expired';
    queued.expiredAt = state.now();
  } else {
    state.queue.delete(queued.row.id);
  }
}

/** The queue as of now. Like tole, it notices the time only when it is read. */
export function currentQueue(state: State) {
  for (const queued of state.queue.values()) {
    const { row, expiredAt } = queued;
    const deadline =
      expiredAt === undefined
        ? row.createdAtMs + row.expiresInSeconds * 1000
        : expiredAt + EXPIRED_ROW_LINGERS_MS;
    if (state.now() > deadline) expire(state, queued);
  }
  return state.queue;
}

/** Spends the one-shot grant that an allow left for exactly this call, if there is one. */
export function takeGrant(state: State, script: Script, call: ToolCall) {
  const grant = [...state.queue.values()].find(
    (q) => q.granted && q.script === script && isDeepStrictEqual(q.call, call),
  );
  if (grant) grant.granted = false;
  return grant !== undefined;
}
