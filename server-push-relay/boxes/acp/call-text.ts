import { structuredPatch } from 'diff';
import * as z from 'zod/mini';
import { clip, clipBytes } from '#protocol/text.ts';
import { readable, words } from '../lenient.ts';
import type { NewEntry } from '../session-log.ts';
import { list } from './wire.ts';

/** A tool call as the agent has told it so far. */
export type Call = Record<string, unknown>;

const SHOWN_BYTES = 8_000;
const MOST_CHANGED_LINES = 400;
const MOST_COMPARED_CHARS = 1_000_000;

const Change = z.object({ type: z.literal('diff'), path: z.string(), oldText: words, newText: z.string() });
const Text = z.object({ content: z.object({ text: z.string() }) });
const Input = z.object({ command: words, path: words, content: words, old_text: words, new_text: words });

const textOf = (value: unknown) => (typeof value === 'string' ? value : undefined);

export function bounded(text: string, bytes = SHOWN_BYTES) {
  const start = clipBytes(text, bytes);
  return { text: start, truncated: start.length < text.length };
}

function changesOf({ content, rawInput, kind }: Call) {
  const changes = readable(Change, list.parse(content));
  const input = Input.safeParse(rawInput).data;
  const newText = input?.new_text ?? input?.content;
  // tole gives a write only as the tool's input.
  if (changes.length > 0 || kind !== 'edit' || !input?.path || newText == null) return changes;
  return [{ path: input.path, oldText: input.old_text, newText }];
}

function diffOf({ path, oldText, newText }: Omit<z.infer<typeof Change>, 'type'>) {
  const head = [`--- ${path}`, `+++ ${path}`];
  if (!oldText) {
    const lines = newText.slice(0, SHOWN_BYTES).replace(/\n$/, '').split('\n');
    return [...head, `@@ -0,0 +1,${lines.length} @@`, ...lines.map((line) => `+${line}`)];
  }
  const patch =
    oldText.length + newText.length <= MOST_COMPARED_CHARS &&
    structuredPatch(path, path, oldText, newText, '', '', { context: 3, maxEditLength: MOST_CHANGED_LINES });
  if (!patch) return undefined;
  const hunks = patch.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
    ...lines.filter((line) => !line.startsWith('\\')),
  ]);
  return [...head, ...hunks];
}

/** Agents announce a call before they know its input, and an entry is written once. */
export function isWorthShowing(call: Call) {
  if (call.kind === 'edit') return changesOf(call).length > 0;
  if (call.kind === 'execute' && Input.safeParse(call.rawInput).data?.command) return true;
  return call.status === 'in_progress' || (call.kind !== 'execute' && list.parse(call.locations).length > 0);
}

export function callEntry(call: Call, folder: string): NewEntry {
  const tool = clip(textOf(call.name) ?? textOf(call.kind) ?? 'tool', 80);
  // A phone has room for only the start of a path.
  const brief = (path: string) => (path.startsWith(`${folder}/`) ? path.slice(folder.length + 1) : path);
  const changes = changesOf(call).map((change) => ({ ...change, path: brief(change.path) }));
  const diffs = changes.slice(0, 20).map(diffOf);
  if (diffs.length > 0 && diffs.every(Boolean)) {
    const { text, truncated } = bounded(diffs.flat().join('\n'));
    return {
      type: 'call',
      tool,
      format: 'diff',
      text,
      truncated: truncated || diffs.length < changes.length,
    };
  }
  const input = Input.safeParse(call.rawInput).data;
  const title = textOf(call.title) ?? tool;
  const paths = changes.length > 0 ? changes.map(({ path }) => path) : [input?.path ?? ''];
  const said = input?.command ?? [title, ...paths.filter((path) => !title.includes(path))].join(' ');
  const { text, truncated } = bounded(said);
  return { type: 'call', tool, text, truncated: truncated || changes.length > 0 };
}

export function resultEntry({ content, rawOutput, status }: Call): NewEntry {
  const said = readable(Text, list.parse(content)).map((part) => part.content.text);
  const { output, formatted_output, error } = Object(rawOutput);
  const raw = [rawOutput, formatted_output, output, error].map(textOf).find(Boolean);
  return { type: 'result', ok: status === 'completed', ...bounded(said.join('\n') || (raw ?? '')) };
}
