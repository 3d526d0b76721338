const CODE_SPAN = /(?<!`)(`{1,3})(?!`)(.+?)(?<!`)\1(?!`)/g;
const RULE = /^\s*(?:[-*_=]\s*){3,}$|^\s*\|?(?:\s*:?-{2,}:?\s*\|)+[-: ]*$/;
const FENCE = /^\s*(?:```|~~~)[^`]*$/;
// Only at the edge of a word, so that snake_case and 2*3*4 stay as they are.
const EMPHASIS = /(?<![\w*~/.])(\*{1,3}|_{1,3}|~~)(?=[^\s*_./])(.*?[^\s*_/])\1(?![\w*~/]|\.\w)/g;
const MARGIN = /^\s*(?:>\s?)*(?:#{1,6}\s+)?/;
/** Such a line needs its indent to stay under the one above. */
const IN_COLUMNS = /^\s*[^\s|].*\S {2,}\S|^\s*[^\s|*+-] {2,}\S/;
/** Stands for a span of code while the marks around it are taken off. */
const HELD = '\ufffc';

function plainLine(line: string) {
  const spans: string[] = [];
  return line
    .replaceAll(HELD, '')
    .replace(CODE_SPAN, (_span, _ticks, code) => HELD.repeat(+!!spans.push(code)))
    .replace(MARGIN, (margin) => (!margin.trim() && IN_COLUMNS.test(line) ? margin : ''))
    .replace(/^[-*+]\s+(?:\[[ xX]\]\s+)?/, '• ')
    .replace(/^\|\s*(.*?)\s*\|\s*$/, (_row, cells: string) => cells.split(/\s*\|\s*/).join(', '))
    .replace(/!?\[([^[\]]*)\]\([^()\s\ufffc]*\)/g, '$1')
    .replace(EMPHASIS, '$2')
    .replace(EMPHASIS, '$2')
    .replace(/\\([*_`#[\]])/g, '$1')
    .replaceAll(HELD, () => spans.shift() ?? '');
}

/** An agent's Markdown without its marks, for where it cannot be drawn. Code stays as it is. Keep `text` short. */
export function withoutMarkdown(text: string): string {
  let inCode = false;
  const lines = text.split(/\r?\n/).flatMap((line) => {
    if (!FENCE.test(line)) return inCode ? line : RULE.test(line) ? [] : plainLine(line);
    inCode = !inCode;
    return [];
  });
  return lines.filter((line) => line.trim()).join('\n');
}
