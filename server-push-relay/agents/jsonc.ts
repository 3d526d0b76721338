import { createScanner, type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';

// The parser's own `modify` lays out the neighbouring lines afresh, and drops the comments around what it removes.

export const lineAt = (text: string, offset: number) => text.slice(0, offset).split(/\r\n?|\n/).length;

/** Throws, with the line, unless it is an object in JSON with comments. */
export function treeOf(text: string): Node {
  const errors: ParseError[] = [];
  const root = parseTree(text.replace(/^\ufeff/, ' '), errors, { allowTrailingComma: true });
  const [first] = errors;
  if (first) {
    const problem = printParseErrorCode(first.error).replace(/\B[A-Z]/g, ' $&');
    throw new Error(`${problem.toLowerCase()} on line ${lineAt(text, first.offset)}`);
  }
  if (root?.type !== 'object') throw new Error('it is not a JSON object');
  return root;
}

/** Of two equal keys the last counts, as it does for `JSON.parse`. */
export const valueAt = (object: Node | undefined, key: string) =>
  object?.children?.findLast(({ children }) => children?.[0]?.value === key)?.children?.[1];

const endOf = (node: Node) => node.offset + node.length;
const splice = (text: string, from: number, to: number, added = '') =>
  text.slice(0, from) + added + text.slice(to);
const spaceBefore = (text: string, at: number) => text.slice(0, at).trimEnd().length;

function commaAfter(text: string, node: Node | undefined) {
  if (!node) return undefined;
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === ',' ? scanner.getTokenOffset() : undefined;
}

/** Adds to the end of an array, or with a key to an object, in the file's own indentation and line ends. */
export function withAdded(text: string, parent: Node, value: unknown, key?: string) {
  const lineEnd = text.includes('\r\n') ? '\r\n' : '\n';
  const step = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const margin = /^[ \t]*/.exec(text.slice(text.lastIndexOf('\n', parent.offset) + 1))?.[0] ?? '';
  const entry = `\n${key ? `${JSON.stringify(key)}: ` : ''}${JSON.stringify(value, null, step)}`;
  const last = parent.children?.at(-1);
  const endsInComma = commaAfter(text, last) !== undefined;
  const at = spaceBefore(text, endOf(parent) - 1);
  const closing = last || text.slice(at, endOf(parent)).includes('\n') ? '' : lineEnd + margin;
  const lines = entry.replaceAll('\n', lineEnd + margin + step) + (endsInComma ? ',' : '') + closing;
  const added = splice(text, at, at, lines);
  return last && !endsInComma ? splice(added, endOf(last), endOf(last), ',') : added;
}

/** Takes out an array's item or an object's value, with its key and one comma. */
export function withRemoved(text: string, value: Node) {
  const node = value.parent?.type === 'property' ? value.parent : value;
  const siblings = node.parent?.children ?? [];
  const after = commaAfter(text, node);
  const before = after === undefined ? commaAfter(text, siblings[siblings.indexOf(node) - 1]) : undefined;
  const rest = after === undefined ? text : splice(text, after, after + 1);
  // A line break may be all that ends a comment.
  const endsLine = /^[ \t]*\r?\n/.test(rest.slice(endOf(node)));
  const start = spaceBefore(text, node.offset);
  const followsComment = text.slice(text.lastIndexOf('\n', start - 1) + 1, start).includes('//');
  const cut = splice(rest, endsLine || !followsComment ? start : node.offset, endOf(node));
  return before === undefined ? cut : splice(cut, before, before + 1);
}
