import * as z from 'zod/mini';
import { type ApprovalContent, Risk } from '#protocol/approval.ts';
import { limits } from '#protocol/limits.ts';
import { pathRisks } from '#protocol/path-risks.ts';
import { byteLength } from '#protocol/text.ts';
import type { Place } from './call.ts';
import { side } from './edit.ts';
import { type Location, locate, read } from './files.ts';
import { headed, hunksOf } from './hunks.ts';
import { quoteName, short } from './quoting.ts';

// Strict, since a field that Nod does not know could change what is written.
const Input = z.strictObject({
  notebook_path: z.string(),
  cell_id: z.optional(z.string()),
  new_source: z.optional(z.string()),
  cell_type: z.optional(z.enum(['code', 'markdown'])),
  edit_mode: z.optional(z.enum(['replace', 'insert', 'delete'])),
});

const Notebook = z.object({
  cells: z.array(
    z.object({
      id: z.optional(z.string()),
      cell_type: z.enum(['code', 'markdown', 'raw']),
      source: z.union([z.string(), z.array(z.string())]),
      outputs: z.optional(z.array(z.unknown())),
    }),
  ),
});

const VERBS = { replace: 'Edit', insert: 'Add', delete: 'Delete' };

async function cellsIn(file: Location) {
  const found = await read(file);
  if ('why' in found) return found;
  if (found.text === null) return { why: 'does not exist where Nod looks' };
  try {
    return Notebook.parse(JSON.parse(found.text));
  } catch {
    return { why: 'is not a notebook that Nod can read' };
  }
}

/** A cell's last line has no end, which is not worth a remark. */
const inLines = (source: string | string[] = '') =>
  [source]
    .flat()
    .join('')
    .replace(/(?<=[^\n])$/, '\n');

/** Claude Code's `NotebookEdit` as a diff of the cell, or else what keeps Nod from showing the cell. */
export async function describeCell(
  tool: string,
  given: unknown,
  place: Place,
): Promise<ApprovalContent | { omitted: string }> {
  const input = Input.safeParse(given).data;
  if (!input) return { omitted: 'Nod does not know this form of the call, so the cell is not shown.' };
  const { cell_id: id, edit_mode: mode = 'replace' } = input;
  const file = await locate(input.notebook_path, place);
  const name = quoteName(file.name);
  const unseen = (why: string) => ({ omitted: `${short(name)} ${why}, so the cell is not shown.` });
  const notebook = await cellsIn(file);
  if ('why' in notebook) return unseen(notebook.why);

  // Claude Code calls a cell with no id by its place, from 0.
  const byId = notebook.cells.findIndex((cell) => id !== undefined && cell.id === id);
  const index = byId >= 0 ? byId : Number(/^cell-(\d+)$/.exec(id ?? '')?.[1] ?? -1);
  if (!notebook.cells[index] && (id || mode !== 'insert')) return unseen('has no cell with that id');
  const old = mode === 'insert' ? undefined : notebook.cells[index];
  const hunks = await hunksOf(inLines(old?.source), mode === 'delete' ? '' : inLines(input.new_source), true);

  const cell = `cell ${index + (old ? 1 : 2)}`;
  const types = new Set([old?.cell_type, mode !== 'delete' && input.cell_type].filter(Boolean));
  const about = [cell, [...types].join(' to '), !!old?.outputs?.length && 'loses its output'];
  const heading = `@@ ${about.filter(Boolean).join(', ')} @@`;
  const detail = `--- ${side('a', file)}\n+++ ${side('b', file)}\n${headed(hunks, heading).text || `${heading}\n`}`;
  if (byteLength(detail) > limits.detailBytes) return unseen('has too long a cell');
  const { added, removed } = hunks.counts ?? {};
  const counts = [added && `+${added}`, removed && `−${removed}`].filter(Boolean).join(' ');
  const risks = [mode === 'delete' && 'irreversible', ...pathRisks(file.real)];
  return {
    title: `${VERBS[mode]} ${cell} of ${short(name)}${counts && ` (${counts})`}`,
    subject: name,
    detail,
    format: 'diff',
    preview: [],
    omitted: null,
    risks: Risk.options.filter((risk) => risks.includes(risk)),
    tool,
  };
}
