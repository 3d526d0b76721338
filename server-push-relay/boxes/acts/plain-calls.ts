import type { ApprovalContent } from '#protocol/approval.ts';
import type { OtherCall, Place } from './call.ts';
import { fieldLines } from './fields.ts';
import { locate } from './files.ts';
import { quoteName, short } from './quoting.ts';

type Fields = Record<string, unknown>;
type Wording = Pick<ApprovalContent, 'title' | 'risks'> & { subject: string };

const PATH_FIELDS = ['file_path', 'filePath', 'path'];
const MARKS = new Map([
  ['pending', '☐'],
  ['in_progress', '▶'],
  ['completed', '☑'],
  ['cancelled', '☒'],
]);

async function asRead(input: Fields, place: Place): Promise<Wording | undefined> {
  const { offset, limit, ...rest } = input;
  const [[field = '', path] = [], another] = Object.entries(rest);
  if (another || !PATH_FIELDS.includes(field) || typeof path !== 'string') return undefined;
  const file = await locate(path, place);
  const name = quoteName(file.name);
  return {
    title: `Read ${short(name)}`,
    subject: [name, fieldLines({ offset, limit })].filter(Boolean).join('\n'),
    risks: file.outside ? ['outside_workspace'] : [],
  };
}

function asToDos({ todos, ...rest }: Fields): Wording | undefined {
  if (!Array.isArray(todos) || Object.keys(rest).length > 0) return undefined;
  const lines = todos.map((todo) => {
    const mark = MARKS.get(todo?.status);
    return mark && typeof todo.content === 'string' && `${mark} ${quoteName(todo.content)}`;
  });
  if (!lines.every(Boolean)) return undefined;
  return { title: 'Update its to-do list', subject: lines.join('\n') || 'Nothing left to do', risks: [] };
}

/** A call that only reads a file or keeps the agent's own list. With a field that Nod does not know, it is neither. */
export async function plainWording({ tool, input }: OtherCall, place: Place): Promise<Wording | undefined> {
  if (typeof input !== 'object' || input === null) return undefined;
  if (/^read(_file)?$/i.test(tool)) return asRead(input as Fields, place);
  return /^todo_?write$/i.test(tool) ? asToDos(input as Fields) : undefined;
}
