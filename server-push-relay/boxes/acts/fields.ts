const isGroup = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && Object.keys(value).length > 0;

/** Text that would otherwise pass for a number, for nothing, or for more than one value. */
const NEEDS_QUOTES = /^$|^[\s"|[{]|\s$|[\r\u2028\u2029]|^(-?\d+(\.\d+)?(e[+-]?\d+)?|true|false|null)$/;

function linesOf(lead: string, value: unknown): string[] {
  const indented = (lines: string[]) => lines.map((line) => `  ${line}`);
  if (isGroup(value)) return [lead, ...indented(groupLines(value))];
  if (typeof value === 'string' && value.includes('\n'))
    return [lead, ...indented(value.split('\n').map((line) => `| ${line}`))];
  return [
    `${lead} ${typeof value === 'string' && !NEEDS_QUOTES.test(value) ? value : JSON.stringify(value)}`,
  ];
}

const groupLines = (group: object) =>
  Object.entries(group).flatMap(([name, value]) => {
    if (Array.isArray(group)) return linesOf('-', value);
    return value === undefined
      ? []
      : linesOf(`${/^\w[\w-]*$/.test(name) ? name : JSON.stringify(name)}:`, value);
  });

/** A tool's input as a `name: value` line for each field. No value can pass for another field, or for another value. */
export function fieldLines(input: unknown): string {
  if (isGroup(input)) return groupLines(input).join('\n');
  return typeof input === 'object' || input === undefined ? '' : JSON.stringify(input);
}
