import { prose } from '#protocol/text.ts';

/** A spreadsheet runs a cell that starts like a formula, even a quoted one, unless an apostrophe comes first. */
function cell(value: string | null): string {
  const text = prose(value ?? '').replace(/^(?=\s*[=+\-@＝＋－＠]|\t)/, "'");
  // Where the list separator is a semicolon, a spreadsheet splits a line there, whatever the quotes say.
  return `"${text.replace(/([;\t\n]["\s]*)(?=[=+\-@])/g, "$1'").replaceAll('"', '""')}"`;
}

export const csvLine = (values: (string | null)[]) => `${values.map(cell).join(',')}\r\n`;
