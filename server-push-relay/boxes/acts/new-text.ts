import type { FileChange, Fragment } from './call.ts';
import { MAX_FILE_BYTES } from './files.ts';

/** `why` is words to follow the file's name. */
type Result = { text: string | null } | { why: string };

const toLf = (text: string) => text.replaceAll('\r\n', '\n');
const toCrlf = (text: string) => text.replace(/\r?\n/g, '\r\n');

function replace(text: string, { oldText, newText, all, takesLineEnd }: Fragment): Result {
  if (oldText === '') return text === '' ? { text: newText } : { why: 'is not empty, as the agent expects' };
  const first = text.indexOf(oldText);
  if (first < 0) return { why: 'does not hold the text to be replaced' };
  if (!all && text.includes(oldText, first + 1))
    return { why: 'holds the text to be replaced more than once' };
  const parts = text.split(takesLineEnd && text.includes(`${oldText}\n`) ? `${oldText}\n` : oldText);
  if ((parts.length - 1) * (newText.length - oldText.length) + text.length > 2 * MAX_FILE_BYTES)
    return { why: 'would become too large to compare' };
  return { text: parts.join(newText) };
}

async function apply(
  before: string | null,
  change: FileChange,
  tidy: (text: string) => string,
): Promise<Result> {
  if (change.kind === 'write') return { text: tidy(change.text) };
  if (change.kind === 'unclear') return { why: 'has a change that the agent does not give exactly' };
  const creates = change.kind === 'replace' && change.fragments[0]?.oldText === '';
  if (before === null && !creates) return { why: 'does not exist where Nod looks' };
  if (change.kind !== 'replace') return { text: change.kind === 'move' ? before : null };
  let text = tidy(before ?? '');
  for (const fragment of change.fragments) {
    const result = replace(text, {
      ...fragment,
      oldText: tidy(fragment.oldText),
      newText: tidy(fragment.newText),
    });
    if ('why' in result) return result;
    text = result.text ?? '';
    // Each fragment takes a pass over the file, and there can be any number.
    await new Promise(setImmediate);
  }
  return { text };
}

/** What the file will hold, or null once it is deleted. */
export async function newTextOf(before: string | null, change: FileChange): Promise<Result> {
  if (!change.keepsCrlf || !before?.includes('\r\n')) return apply(before, change, (text) => text);
  if (toCrlf(before) !== before) return { why: 'mixes line ends, which the agent may make uniform' };
  const result = await apply(before, change, toLf);
  return 'text' in result && result.text ? { text: toCrlf(result.text) } : result;
}

/** Whether the file holds what the agent says that it does. Agents write "no file" as empty too. */
export function isAsExpected(before: string | null, change: FileChange) {
  if (!('oldText' in change) || change.oldText === undefined) return true;
  const [found, expected] = [before ?? '', change.oldText ?? ''];
  return found === expected || (!!change.keepsCrlf && toLf(found) === expected);
}
