import { damaged } from './errors.ts';

/** Reads a JSON column. SQLite has no checksums, so damage inside a value first shows here. */
export function parseStored<Value>(text: string): Value {
  try {
    return JSON.parse(text);
  } catch {
    // The parser's own message quotes the text, which may hold a secret.
    throw damaged('a record cannot be read');
  }
}
